// A double click on a button is one press. The second click would otherwise press it again, or
// press whatever the first click has put in its place.
(() => {
  if (window.lmfDoubleClicks) return;
  window.lmfDoubleClicks = true;
  const buttons = ["stButton", "stFormSubmitButton", "stDownloadButton", "stPopover"]
    .map((kind) => `[data-testid=${kind}] button`)
    .concat("summary")
    .join();
  const actsOnce = (target) =>
    target.closest(".vega-embed")
      ? getComputedStyle(target).cursor === "pointer"
      : target.closest(buttons) && !target.closest("[class*=st-key-repeatable]");
  let pressed = false;
  const filter = (event) => {
    if (event.detail === 1 && event.type === "click") {
      pressed = actsOnce(event.target);
    } else if (event.detail > 1 && pressed) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  for (const type of ["mousedown", "mouseup", "click", "dblclick"]) {
    window.addEventListener(type, filter, true);
  }
})();
