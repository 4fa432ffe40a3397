// reveal.js scales a slide to the window, but cuts off text that is too long for the slide.
function shrinkToFit(slide) {
  const box = slide.querySelector(".key, .pseudocode, .predict");
  const overflows = () =>
    slide.offsetHeight > Reveal.getConfig().height || box.scrollWidth > box.clientWidth;
  for (let percent = 130; box && percent >= 50; percent -= 5) {
    box.style.fontSize = `${percent}%`;
    if (!overflows()) break;
  }
}

window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  Reveal.on("slidechanged", (event) => shrinkToFit(event.currentSlide));
  Reveal.on("pdf-ready", () => Reveal.getSlides().forEach(shrinkToFit));
  if (Reveal.isReady()) shrinkToFit(Reveal.getCurrentSlide());
  document.body.dataset.fitted = "";
});
