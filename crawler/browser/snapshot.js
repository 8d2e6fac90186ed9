// The page as it is shown, as HTML, or null if that is longer than the limit.
(limit) => {
  // Copies in a document without a window load nothing and run nothing.
  const inert = document.implementation.createHTMLDocument("");

  const shownChildren = (node) => {
    const slotted = node.localName === "slot" ? node.assignedNodes() : [];
    return slotted.length ? slotted : (node.shadowRoot ?? node).childNodes;
  };
  // A shadow root's styles would hold for the whole page once it is flat.
  const isLeftOut = (node) => node.localName === "noscript" || (node.localName === "style" && node.getRootNode() !== document);

  const root = inert.importNode(document.documentElement, false);
  const stack = [[document.documentElement, root]];
  while (stack.length) {
    const [node, copy] = stack.pop();
    for (const child of shownChildren(node)) {
      if (isLeftOut(child)) continue;
      const isTemplate = child.localName === "template";
      const inner = copy.appendChild(inert.importNode(child, isTemplate));
      if (!isTemplate && child.nodeType === Node.ELEMENT_NODE) stack.push([child, inner]);
      // A query is escaped in the page's own encoding, which this copy no longer has.
      if (child.localName === "a" && child.search && document.characterSet !== "UTF-8") inner.setAttribute("href", child.href);
    }
  }

  // A script may have moved the page to another path, and relative links go by that.
  const loadedAt = performance.getEntriesByType("navigation")[0]?.name ?? location.href;
  if (loadedAt.split("#")[0] !== location.href.split("#")[0] && !root.querySelector("base[href]")) {
    const base = inert.createElement("base");
    base.setAttribute("href", location.href);
    root.querySelector("head")?.prepend(base);
  }
  const html = "<!DOCTYPE html>" + root.outerHTML;
  return html.length > limit ? null : html;
}
