// The lessons' editors. Each draws the example's field texts, and calls `edit` with new ones.

const DRAG_PAUSE_MS = 200;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function list({ list: letters, k, ...fields }, { field, label, choices }, edit) {
  const marks = [...fields[field].matchAll(/([A-Z])(\d*)/g)];
  const values = Object.fromEntries(marks.map(([, item, value]) => [item, Number(value || 1)]));
  const move = (item, place) => {
    if (place < 0 || place >= letters.length || ![...letters].includes(item)) return;
    const others = letters.replace(item, "");
    edit({ list: others.slice(0, place) + item + others.slice(place) });
  };
  const mark = (item, value) => {
    const marked = Object.entries({ ...values, [item]: value }).filter(([, one]) => one).sort();
    edit({ [field]: marked.map(([name, one]) => (choices.length ? name + one : name)).join("") });
  };
  const marker = (item) => {
    const ariaLabel = `${label}: ${item}`, value = values[item] ?? 0;
    if (!choices.length) {
      const onchange = (event) => mark(item, Number(event.target.checked));
      return make("input", { type: "checkbox", checked: value > 0, ariaLabel, onchange });
    }
    const options = [0, ...choices].map((n) => new Option(n || "–", n, false, n === value));
    const onchange = (event) => mark(item, Number(event.target.value));
    return make("select", { ariaLabel, onchange }, ...options);
  };
  const rows = [...letters].map((item, place) => {
    const arrow = (sign, way, step) => make(
      "button", { ariaLabel: `Move ${item} ${way}`, onclick: () => move(item, place + step) }, sign);
    const hit = place < k && item in values ? ["✓", make("i", {}, " hit")] : [];
    return make(
      "li",
      {
        className: [place < k ? "top" : "", place === k - 1 ? "cut" : ""].join(" "),
        draggable: true,
        ondragstart: (event) => event.dataTransfer.setData("text/plain", item),
        ondragover: (event) => event.preventDefault(),
        ondrop: (event) => {
          event.preventDefault();
          move(event.dataTransfer.getData("text/plain"), place);
        },
      },
      make("small", {}, place + 1), make("b", {}, item), make("em", {}, ...hit),
      arrow("↑", "up", -1), arrow("↓", "down", 1), make("label", {}, marker(item)));
  });
  return [make("header", {}, make("span", {}, "Drag to reorder"), label), make("ol", {}, ...rows)];
}

function matrix({ r }, { users, items }, edit) {
  const rows = r.split("-").map((row) => [...row]);
  const cell = (user, item) => make("input", {
    value: rows[user][item],
    inputMode: "numeric",
    ariaLabel: `r of user ${users[user]} for ${items[item]}`,
    onfocus: (event) => event.target.select(),
    onclick: (event) => event.target.select(),
    oninput: (event) => {
      if (/^\d?$/.test(event.data ?? "")) rows[user][item] = event.data || "0";
      event.target.value = rows[user][item];
      edit({ r: rows.map((row) => row.join("")).join("-") });
    },
  });
  const cells = rows.flatMap((row, user) =>
    [make("small", {}, users[user]), ...row.map((_, item) => cell(user, item))]);
  const heads = ["", ...items].map((item) => make("small", {}, item));
  const grid = make("div", { className: "grid", style: `--items: ${items.length}` }, ...heads, ...cells);
  return [make("header", {}, "Plays r (0 to 9). A row is a user."), grid];
}

function heldOut(fields, choices, edit) {
  const names = { left: "Item", positions: "Position" };
  const menu = (field, user) => {
    const text = fields[field];
    const onchange = (event) => edit({ [field]: text.slice(0, user) + event.target.value + text.slice(user + 1) });
    const options = choices[field].map((one) => new Option(one, one, false, one === text[user]));
    return make("select", { ariaLabel: `${names[field]} of user ${user + 1}`, onchange }, ...options);
  };
  const cells = [...fields.left].flatMap((_, user) =>
    [make("small", {}, `User ${user + 1}`), menu("left", user), menu("positions", user)]);
  const heads = ["", ...Object.values(names)].map((name) => make("small", {}, name));
  return [make("header", {}, "The held-out items"), make("div", { className: "grid menus" }, ...heads, ...cells)];
}

function arrows(fields, { reach }, edit, root) {
  const share = (value) => `${50 + (50 * value) / reach}%`;
  const tenths = (value) => (Math.round(10 * Math.max(-reach, Math.min(reach, value))) / 10).toFixed(1);
  const arrow = (name, letter) => {
    const [x, y] = [1, 2].map((factor) => Number(fields[letter + factor]));
    const put = (toX, toY, pause) => edit({ [letter + 1]: tenths(toX), [letter + 2]: tenths(toY) }, pause);
    const onkeydown = (event) => {
      const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
      if (!step) return;
      event.preventDefault();
      put(x + step[0] / 10, y + step[1] / 10);
    };
    // The root follows the pointer, because each step replaces the handle.
    const onpointerdown = (event) => {
      const box = event.target.closest(".plane").getBoundingClientRect();
      root.setPointerCapture(event.pointerId);
      root.onpointermove = ({ clientX, clientY }) => put(
        reach * ((2 * (clientX - box.left)) / box.width - 1),
        reach * (1 - (2 * (clientY - box.top)) / box.height), DRAG_PAUSE_MS);
      root.onlostpointercapture = () => { root.onpointermove = null; };
    };
    const shaft = `width: ${(50 * Math.hypot(x, y)) / reach}%; rotate: ${Math.atan2(-y, x)}rad`;
    const handle = make("button", {
      className: letter,
      style: `left: ${share(x)}; top: ${share(-y)}`,
      ariaLabel: `Move the ${name.toLowerCase()} with the arrow keys`,
      onkeydown,
      onpointerdown,
    }, letter);
    const words = `${name} ${letter} = (${tenths(x)}, ${tenths(y)})`.replaceAll("-", "−");
    return [make("hr", { className: letter, style: shaft }), handle, make("span", { className: letter }, words)];
  };
  const [item, user] = [arrow("Item", "y"), arrow("User", "x")];
  const axes = [1, 2].map((factor) => make("small", {}, `Factor ${factor}`));
  return [
    make("header", {}, "Drag the user and the item"),
    make("div", { className: "plane" }, ...axes, item[0], user[0], item[1], user[1]),
    make("footer", {}, user[2], item[2]),
  ];
}

// Never `disabled`, which would drop the keyboard focus.
function action(label, enabled, act, role = label) {
  const onclick = () => enabled && act();
  return make("button", { className: "action", name: role, ariaDisabled: String(!enabled), onclick }, label);
}

function events({ events: played }, { names, most }, edit) {
  const play = ([letter, name]) => action(
    `Play ${name}`, played.split(letter).length <= most, () => edit({ events: played + letter }));
  return [...names.map(play), action("Undo", played !== "", () => edit({ events: played.slice(0, -1) }))];
}

function updates(fields, { sides, most }, edit) {
  const done = Number(fields.updates), step = (by) => () => edit({ updates: String(done + by) });
  return [
    make("header", {}, `Updates so far: ${done}`),
    action(`Update the ${sides[done % sides.length]}`, done < most, step(1), "Update"),
    action("Undo", done > 0, step(-1)),
  ];
}

const EDITORS = { list, matrix, heldOut, arrows, events, updates };

// Edits lie over the server's fields until it answers the latest one, so an old reply undoes none.
export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector("section"), state = (root.state ??= { pending: {} });
  state.data = data;
  if (data.answers === state.id) state.pending = {};

  const draw = () => {
    const { kind, fields, options } = state.data, now = { ...fields, ...state.pending };
    // A needless redraw would close a menu, or swallow a click that has begun.
    if (state.drawn === JSON.stringify(now)) return;
    state.drawn = JSON.stringify(now);
    const role = (control) => control?.name || control?.ariaLabel;
    const focused = role(root.getRootNode().activeElement);
    root.replaceChildren(...EDITORS[kind](now, options, edit, root));
    // The focus follows its item, so that a key can be pressed again.
    [...root.querySelectorAll("button, input, select")].find((one) => role(one) === focused)?.focus();
  };
  const edit = (fields, pause = 0) => {
    Object.assign(state.pending, fields);
    state.id = String(Math.random());
    draw();
    const send = () => setStateValue("edit", { id: state.id, fields: { ...state.pending } });
    clearTimeout(state.timer);
    if (pause) state.timer = setTimeout(send, pause);
    else send();
  };
  draw();
}
