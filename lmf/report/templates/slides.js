const slides = [...document.querySelectorAll("section")];
const steps = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1 };
Object.assign(steps, { Home: -slides.length, End: slides.length });

slides.forEach((slide, place) => (slide.dataset.page = `${place + 1} / ${slides.length}`));

// Long names or notes make a slide's type smaller, so that nothing is cut off.
function fit() {
  for (const slide of slides) {
    for (let size = 1; size > 0.45; size -= 0.05) {
      slide.style.setProperty("--fit", size);
      if (slide.scrollHeight <= slide.clientHeight) break;
    }
  }
}
fit();
addEventListener("resize", fit);

addEventListener("keydown", (event) => {
  if (event.key === "Escape") parent.document.querySelector(".st-key-leave button")?.click();
  if (!(event.key in steps) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const next = Math.round(scrollY / innerHeight) + steps[event.key];
  scrollTo(0, Math.min(Math.max(next, 0), slides.length - 1) * innerHeight);
});
focus();
