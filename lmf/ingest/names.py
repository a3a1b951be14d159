"""What a column's name says about its role."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

# Each role's nouns, in tiers from the most reliable to the least reliable.
_NOUNS = {
    "user": [
        "user usr uid customer cust client visitor member buyer shopper reviewer listener viewer"
        " reader player subscriber student learner person rater patron consumer household guest"
        " usuario cliente kunde kunden benutzer nutzer utilisateur utente"
        " 고객 사용자 회원 유저 이용자 구매자 用户 顧客 ユーザー",
        "account profile cookie device login email fan query qid playlist 아이디",
        "session visit sid 세션",
    ],
    "item": [
        "item iid product prod sku stock article asin isbn movie film book song track artist album"
        " game video anime joke recipe business venue restaurant hotel course content goods app"
        " beer wine poi doc document news podcast producto produto produit prodotto produkt artikel"
        " articulo artículo pelicula película 제품 상품 품목 아이템 영화 도서 商品",
        "show episode post page place location listing offer job ad ean upc gtin barcode pid",
    ],
    "rating": [
        "rating ratings stars star overall bewertung calificacion calificación puntuacion"
        " valoracion 평점 별점 评分",
        "score rate grade vote note nota preference pref relevance liked 점수",
    ],
    "count": [
        "count counts cnt quantity qty plays playcount listens views clicks purchases units"
        " frequency freq times visits scrobbles streams checkins interactions menge anzahl"
        " cantidad quantité quantite quantidade 수량 횟수 数量",
    ],
    "amount": [
        "hours minutes seconds playtime watchtime duration dwell played watched",
        "amount revenue sales spend spent betrag montant importe 금액",
    ],
    "value": ["value val weight strength confidence label r feedback wert valor valeur 값"],
    "time": [
        "timestamp ts datetime unixtime epoch zeitstempel 일시",
        "time date datum fecha data zeit 날짜 일자 거래일 주문일 구매일 시간 时间 日期",
        "at on dt day when created",
    ],
    "event": ["event action behavior behaviour interaction activity ereignis 이벤트 행동"],
    "title": ["title titel titre titulo título 제목", "name 이름", "description desc 설명"],
    "genre": [
        "genre genres género 장르",
        "category categories kategorie categoria catégorie department 카테고리 분류",
    ],
    "order": [
        "order invoice transaction basket receipt purchase booking bestellung rechnung pedido"
        " commande 거래 주문 송장"
    ],
    "other": [
        "price cost fee tax discount shipping total subtotal age year month week weekday hour"
        " gender sex country city state region zip zipcode postcode lat latitude lon lng"
        " longitude brand store shop seller currency url index row unnamed rank position comment"
        " comments notes review text status channel phone address helpful votes preis precio prix"
        " 가격 단가 배송료 평균금액 나이 성별 상태"
    ],
}
NOUNS = {
    noun: (role, tier)
    for role, tiers in _NOUNS.items()
    for tier, nouns in enumerate(tiers)
    for noun in nouns.split()
}
ID_WORDS = frozenset(
    ("id", "ids", "no", "nr", "num", "number", "nummer", "code", "key", "uuid", "guid", "hash",
     "idx", "ref", "unique", "codigo", "번호", "코드")
)  # fmt: skip
FILLERS = frozenset(("type", "utc", "ms", "sec", "s", "unix", "of", "de", "given", "유형", "full"))
# These make a column describe the user or the item, and not what happened between them.
ASIDES = frozenset(
    ("avg", "average", "mean", "release", "released", "birth", "signup", "registration",
     "published", "publication", "ship", "shipping", "delivery", "discount", "tax", "helpful")
)  # fmt: skip
_ENDINGS = sorted([*NOUNS, *ID_WORDS, *FILLERS], key=len, reverse=True)

# The doubt that each tier of nouns adds. A name with this much doubt or more is only a hint.
WEAK_DOUBT = 10


@dataclass(frozen=True)
class Meaning:
    role: str | None = None
    doubt: int = 0
    """Lower is more certain. If two columns could have a role, the lower one gets it."""
    is_id: bool = False
    label_of: str | None = None
    """For a name such as `product_name`: the role whose things it names."""


def words(name: str) -> list[str]:
    name = unicodedata.normalize("NFKC", name[:100])
    name = re.sub(r":(token|float)(_seq)?$|(?<=.)[(\[].*[)\]]", "", name.strip())
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    pieces = re.findall(r"[a-zà-ÿ]+|\d+|[^\W\d_a-zà-ÿ]+", name.lower())
    return [word for piece in pieces for word in _split_compound(piece)]


def _split_compound(word: str) -> list[str]:
    """customerid and 고객번호 are two words each."""
    if word in NOUNS or word in ID_WORDS:
        return [word]
    for ending in _ENDINGS:
        if word.endswith(ending) and word != ending and ending != "s":
            start = _split_compound(word.removesuffix(ending))
            if not word.isascii() or all(
                part in NOUNS or part in ID_WORDS or part == "unit" for part in start
            ):
                return [*start, ending]
    if word.endswith("명") and word[:-1] in NOUNS:
        return [word[:-1], "name"]
    return [word[:-1]] if word.endswith("s") and word[:-1] in NOUNS else [word]


@lru_cache(maxsize=4096)
def meaning(name: str) -> Meaning:
    """The last noun decides: `user_rating` is a rating, and `user_session` a visit."""
    found = words(name)
    is_id = any(word in ID_WORDS for word in found)
    nouns = [word for word in found if word not in ID_WORDS and word not in FILLERS]
    if not nouns or nouns[-1] not in NOUNS:
        return Meaning(is_id=True) if is_id else _by_earlier_noun(nouns)
    role, tier = NOUNS[nouns[-1]]
    before = NOUNS.get(nouns[-2], (None, 0))[0] if len(nouns) > 1 else None
    if ASIDES & set(nouns[:-1]):
        return Meaning("other")
    if role == "time" and nouns[-2:-1] in (["watch"], ["play"], ["dwell"], ["listening"]):
        return Meaning("amount")
    if role == "title" and before in ("user", "event", "genre", "other", "order"):
        return Meaning(before, 5, label_of=before)
    if is_id and role in ("rating", "count", "amount", "value", "time", "event"):
        counted = role == "count" and found[0] in ("num", "number", "no", "nr")
        return Meaning(role if counted else "other", is_id=not counted)
    if role == "title" and is_id:
        return Meaning("item", 5, is_id=True)
    plain_id = is_id or nouns[-1] in ("uid", "iid", "sku", "asin", "isbn")
    unsure = role in ("user", "item") and not plain_id
    tier += unsure and "type" in found  # A product type is a group of items.
    doubt = WEAK_DOUBT * tier + 2 * unsure + (len(nouns) > 1) + (role == "genre" and is_id)
    return Meaning(role, doubt, is_id, before if role == "title" else None)


def _by_earlier_noun(nouns: list[str]) -> Meaning:
    """`price_usd` is a price, and `quantity_ordered` a quantity."""
    if nouns[:1] == ["unnamed"] or ASIDES & set(nouns):
        return Meaning("other")
    is_numbered = len(nouns) == 2 and (nouns[1].isdigit() or len(nouns[1]) == 1)
    for noun in [] if is_numbered else reversed(nouns):
        role, tier = NOUNS.get(noun, (None, 0))
        if role in ("other", "rating", "count", "amount", "time", "event") and tier < 2:
            return Meaning(role, WEAK_DOUBT * tier + 5)
    return Meaning()
