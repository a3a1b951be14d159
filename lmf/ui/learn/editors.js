// The list editor and the matrix editor. Each edit is drawn at once, then sent as field texts.

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function list(data, edit) {
  const order = [...data.order];
  const send = () => edit({
    list: data.order,
    [data.field]: Object.keys(data.values).sort()
      .map((item) => (data.choices.length ? item + data.values[item] : item)).join(""),
  });
  const move = (item, place) => {
    if (place < 0 || place >= order.length || !order.includes(item)) return;
    order.splice(order.indexOf(item), 1);
    order.splice(place, 0, item);
    data.order = order.join("");
    send();
  };
  const mark = (item, value) => {
    if (value) data.values[item] = value;
    else delete data.values[item];
    send();
  };
  const marker = (item) => {
    const ariaLabel = `${data.label}: ${item}`, value = data.values[item] ?? 0;
    if (!data.choices.length) {
      const onchange = (event) => mark(item, Number(event.target.checked));
      return make("input", { type: "checkbox", checked: value > 0, ariaLabel, onchange });
    }
    const options = [0, ...data.choices].map((n) => new Option(n || "–", n, false, n === value));
    const onchange = (event) => mark(item, Number(event.target.value));
    return make("select", { ariaLabel, onchange }, ...options);
  };
  const rows = order.map((item, place) => {
    const arrow = (sign, way, step) => make(
      "button", { ariaLabel: `Move ${item} ${way}`, onclick: () => move(item, place + step) }, sign);
    const hit = place < data.k && item in data.values;
    return make(
      "li",
      {
        className: [place < data.k ? "top" : "", place === data.k - 1 ? "cut" : ""].join(" "),
        draggable: true,
        ondragstart: (event) => event.dataTransfer.setData("text/plain", item),
        ondragover: (event) => event.preventDefault(),
        ondrop: (event) => {
          event.preventDefault();
          move(event.dataTransfer.getData("text/plain"), place);
        },
      },
      make("small", {}, place + 1), make("b", {}, item), make("em", {}, hit ? "✓ hit" : ""),
      arrow("↑", "up", -1), arrow("↓", "down", 1), make("span", {}, marker(item)));
  });
  return [make("header", {}, make("span", {}, "Drag to reorder"), data.label), make("ol", {}, ...rows)];
}

function matrix(data, edit) {
  const cell = (user, item) => make("input", {
    value: data.rows[user][item],
    inputMode: "numeric",
    ariaLabel: `r of user ${data.users[user]} for ${data.items[item]}`,
    onfocus: (event) => event.target.select(),
    onclick: (event) => event.target.select(),
    oninput: (event) => {
      if (/^\d?$/.test(event.data ?? "")) data.rows[user][item] = Number(event.data ?? 0);
      edit({ r: data.rows.map((row) => row.join("")).join("-") });
    },
  });
  const cells = data.rows.flatMap((row, user) =>
    [make("small", {}, data.users[user]), ...row.map((_, item) => cell(user, item))]);
  const heads = ["", ...data.items].map((item) => make("small", {}, item));
  return [make("header", {}, "R: type 0 to 9"), make("div", { className: "grid" }, ...heads, ...cells)];
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("section"), state = structuredClone(data);
  const draw = () => {
    const focused = root.getRootNode().activeElement?.ariaLabel;
    root.replaceChildren(...(state.rows ? matrix : list)(state, edit));
    // The focus follows its item, so that a key can be pressed again.
    [...root.querySelectorAll("[aria-label]")].find((one) => one.ariaLabel === focused)?.focus();
  };
  const edit = (fields) => {
    draw();
    setTriggerValue("edit", fields);
  };
  draw();
}
