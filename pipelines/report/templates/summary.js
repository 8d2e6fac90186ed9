const search = document.getElementById("search");
const verdict = document.getElementById("verdict");
const records = [...document.getElementById("records").children].map((item) => [item, item.textContent.toLowerCase()]);

function update() {
  const words = search.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const [item, text] of records) {
    const isOtherVerdict = verdict.value !== "" && item.dataset.verdict !== verdict.value;
    item.hidden = isOtherVerdict || !words.every((word) => text.includes(word));
    shown += !item.hidden;
  }
  document.getElementById("shown").value = `${shown} shown`;
}

search.addEventListener("input", update);
verdict.addEventListener("change", update);
update();
