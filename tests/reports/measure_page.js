// Measures a page as Chromium lays it out. An image is opened in place, so that its text can be measured too.
const isShown = (each) => each.getClientRects().length > 0;
for (const image of [...document.images].filter(isShown)) {
  const { width, height } = image.getBoundingClientRect();
  const bytes = Uint8Array.from(atob(image.src.split(",")[1]), (letter) => letter.charCodeAt(0));
  const svg = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement;
  svg.style.cssText = `width: ${width}px; height: ${height}px; min-width: 0; max-width: none`;
  image.replaceWith(svg);
}
const pictures = [...document.querySelectorAll("svg")].filter(isShown);
const found = { pictures: pictures.length, sizes: [], cut: [], overlapping: [] };
for (const picture of pictures) {
  const frame = picture.getBoundingClientRect();
  // Graphviz writes text. matplotlib draws letters 100 units high, after a comment that holds the words.
  const texts = [...picture.querySelectorAll("text, g[id^=text_] > g[transform]")].filter(isShown);
  const boxes = [];
  for (const text of texts) {
    const { a, b } = text.getScreenCTM();
    const isWritten = text.tagName === "text";
    const words = isWritten ? text.textContent : text.previousSibling.previousSibling.textContent;
    const box = text.getBoundingClientRect();
    found.sizes.push(Math.hypot(a, b) * (isWritten ? text.getAttribute("font-size") : 100));
    const margins = [box.left - frame.left, frame.right - box.right, box.top - frame.top, frame.bottom - box.bottom];
    if (Math.min(...margins) < -1) found.cut.push(words);
    if (Math.abs(a * b) > 1e-9) continue; // A slanting text fills little of its box.
    for (const [other, otherWords] of boxes) {
      const across = Math.min(box.right, other.right) - Math.max(box.left, other.left);
      const down = Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
      if (across > 1 && down > 3) found.overlapping.push([words, otherWords]);
    }
    boxes.push([box, words]);
  }
}
for (const each of [...document.querySelectorAll("body :not(svg, svg *)")].filter(isShown)) {
  found.sizes.push(parseFloat(getComputedStyle(each).fontSize));
}
found.scrolling = [document.documentElement, ...document.querySelectorAll(".scroll")]
  .filter((each) => each.scrollWidth > each.clientWidth + 1)
  .map((each) => each.getAttribute("aria-label") ?? each.tagName);
return found;
