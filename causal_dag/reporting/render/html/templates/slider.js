// Shows the stop that the slider selects. Every one was worked out beforehand.
const slider = document.querySelector(".slider");
const input = slider.querySelector("input");
const stops = [...slider.querySelectorAll(".stop")];

function show() {
  const chosen = stops[input.value];
  for (const stop of stops) stop.classList.toggle("shown", stop === chosen);
  slider.querySelector("output").textContent = chosen.dataset.value;
  input.setAttribute("aria-valuetext", chosen.dataset.value);
  return chosen;
}

input.addEventListener("input", () => {
  slider.querySelector(".announcer").textContent = show().querySelector(".says").textContent;
});
slider.querySelector(".handle").hidden = stops.length < 2;
show();
