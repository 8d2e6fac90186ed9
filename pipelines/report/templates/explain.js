const byId = (id) => document.getElementById(id);
const blocks = [...document.querySelectorAll(".block")];
const isDropped = (block) => block?.classList.contains("dropped");
// The buttons go from one stretch of dropped blocks to the next, so that a menu is a single step.
const stretches = blocks.filter((block, at) => isDropped(block) && !isDropped(blocks[at - 1]));
let current = -1;

function step(direction) {
  const top = byId("tools").getBoundingClientRect().bottom;
  const box = stretches[current]?.getBoundingClientRect();
  if (!box || box.bottom < top || box.top > innerHeight) {
    // The reader has scrolled since the last step, so go on from what is on the screen.
    const above = stretches.filter((block) => block.getBoundingClientRect().top < top).length;
    current = direction > 0 ? above - 1 : above;
  }
  current = (current + direction + stretches.length) % stretches.length;
  document.querySelector(".current")?.classList.remove("current");
  stretches[current].classList.add("current");
  stretches[current].scrollIntoView({ block: "start", inline: "nearest" });
  byId("place").value = `dropped stretch ${current + 1} of ${stretches.length}`;
}

function offerSteps() {
  byId("next").disabled = byId("previous").disabled = !stretches.length || byId("only").value === "others";
}

if (blocks.length) {
  byId("place").value = `dropped stretches: ${stretches.length}`;
  byId("next").addEventListener("click", () => step(1));
  byId("previous").addEventListener("click", () => step(-1));
  byId("only").addEventListener("change", offerSteps);
  addEventListener("pageshow", offerSteps);
  // A browser takes what lies under the sticky bar to be in view.
  byId("blocks").addEventListener("focusin", ({ target }) => {
    const isCovered = target.getBoundingClientRect().top < byId("tools").getBoundingClientRect().bottom;
    if (isCovered && target.matches(".grid:focus-visible")) target.scrollIntoView();
  });
}
