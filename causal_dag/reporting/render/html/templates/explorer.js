// Shows the state that the switches select. Every answer was worked out beforehand, and is only looked up.
const explorer = document.querySelector(".explorer");
const all = (selector) => [...explorer.querySelectorAll(selector)];
const one = (selector) => explorer.querySelector(selector);
const { start, trees, texts } = JSON.parse(one("script").textContent);
let state = start;

const isOn = (position) => Boolean((state >> position) & 1);

function lookUp(slot) {
  let tree = trees[slot];
  while (Array.isArray(tree)) tree = tree[isOn(tree[0]) ? 2 : 1];
  return typeof tree === "number" ? texts[tree] : tree;
}

function show(next) {
  state = next;
  for (const each of all("[data-text]")) each.textContent = lookUp(each.dataset.text);
  for (const each of all("[data-moods]")) each.dataset.mood = lookUp(each.dataset.moods);
  for (const each of all("[data-look]")) {
    each.setAttribute("display", lookUp(each.dataset.slot) === each.dataset.look ? "inline" : "none");
  }
  for (const each of all("[data-place]")) {
    each.style.setProperty("--value", lookUp(each.dataset.place));
    each.classList.toggle("empty", !lookUp(each.dataset.place));
  }
  for (const each of all("[data-switch]")) each.setAttribute("aria-checked", isOn(each.dataset.switch));
  for (const each of all("input")) each.checked = isOn(each.value);
  for (const each of all("button")) each.setAttribute("aria-pressed", Number(each.dataset.state) === state);
  one(".hint").hidden = true;
}

function choose(next) {
  show(next);
  const chosen = all("input:checked ~ .name").map((each) => each.textContent);
  const figures = all(".gauge dl div").map((each) => `${each.textContent}.`);
  const verdict = all(".verdict p").map((each) => each.textContent);
  const controls = `Adjusting for ${chosen.join(", ") || "nothing"}.`;
  // The page prints as it stands, so on paper a state other than the finding's must say that it is one.
  one(".tried span").textContent = controls;
  one(".tried").hidden = state === start;
  const sentences = [controls, ...verdict, ...figures];
  one(".announcer").textContent = sentences.filter(Boolean).join(" ");
}

const flip = (position) => choose(state ^ (1 << position));

for (const box of all("[data-switch]")) {
  box.setAttribute("tabindex", 0);
  box.addEventListener("click", () => flip(box.dataset.switch));
  box.addEventListener("keydown", (event) => {
    if (event.key !== " " && event.key !== "Enter") return;
    event.preventDefault();
    if (!event.repeat) flip(box.dataset.switch);
  });
}
for (const box of all(".box:not([data-switch])")) {
  box.addEventListener("click", () => {
    one(".hint").textContent = one(".announcer").textContent = box.querySelector("title").textContent;
    one(".hint").hidden = false;
  });
}
for (const input of all("input")) input.addEventListener("change", () => flip(input.value));
for (const button of all("button")) button.addEventListener("click", () => choose(Number(button.dataset.state)));

// The outcome now lies over the foot of the screen, where it must not hide what was just clicked.
function pinOutcome({ target }) {
  const used = target.closest(".box, label, button");
  if (!used) return;
  explorer.classList.add("in-use");
  used.scrollIntoView({ block: "nearest", inline: "nearest" });
}
explorer.addEventListener("click", pinOutcome);
explorer.addEventListener("keydown", pinOutcome);

one(".toolbar").hidden = one("fieldset").disabled = false;
explorer.classList.add("live");
show(start);
