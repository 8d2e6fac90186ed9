// Runs before a page's own scripts, and tells settling.py how far they have got.
(() => {
  const LONGEST_PLACEHOLDER = 40, BLANK = 20;
  const PLACEHOLDER = /^\W*(loading|please wait)\b|加载中|正在加载|載入中|読み込み中/i;
  const UNSHOWN = new Set(["script", "style", "noscript", "template"]);
  const FURNITURE = new Set(["nav", "header", "footer", "aside"]);
  const now = performance.now.bind(performance);

  // When each pending timer is due. Of a repeating one, only the first round is waited for.
  const timers = new Map();
  for (const [set, clear] of [["setTimeout", "clearTimeout"], ["setInterval", "clearInterval"]]) {
    const start = window[set].bind(window), stop = window[clear].bind(window);
    window[set] = (task, delay, ...values) => {
      const id = start(task, delay, ...values);
      timers.set(id, now() + (Number(delay) || 0));
      return id;
    };
    window[clear] = (id) => {
      timers.delete(id);
      stop(id);
    };
  }

  // Old sites set this for their frames. The sandbox would answer with an error, and so end their script.
  Object.defineProperty(document, "domain", { get: () => location.hostname, set() {} });

  const measure = () => {
    const found = { size: 0, own: 0, hasPlaceholder: false };
    const stack = document.body ? [[document.body, true]] : [];
    while (stack.length) {
      const [node, isOwn] = stack.pop();
      if (node.nodeType === Node.TEXT_NODE) {
        const size = node.data.replace(/[\s\d]+/g, "").length;
        found.size += size;
        found.own += isOwn ? size : 0;
        const isPlaceholder = size < LONGEST_PLACEHOLDER && PLACEHOLDER.test(node.data);
        found.hasPlaceholder ||= isPlaceholder && Boolean(node.parentElement?.checkVisibility());
      } else if (!UNSHOWN.has(node.localName)) {
        found.size += node.localName === "a" ? 1 : 0;
        const isInnerOwn = isOwn && !FURNITURE.has(node.localName);
        for (let inner = node.firstChild; inner; inner = inner.nextSibling) stack.push([inner, isInnerOwn]);
        if (node.shadowRoot) stack.push([node.shadowRoot, isInnerOwn]);
      }
    }
    return found;
  };

  // What the page has once it is parsed is no gain.
  let parsed = null;
  document.addEventListener("readystatechange", () => (parsed ??= measure()), { once: true });

  const progress = () => {
    const { size, own, hasPlaceholder } = measure();
    let next = Infinity;
    for (const [id, due] of timers) {
      // One that is due may not have run yet, so it counts once more.
      if (due < now()) timers.delete(id);
      next = Math.min(next, Math.max(0, due - now()) / 1000);
    }
    const isWaiting = size < BLANK || hasPlaceholder;
    return [document.readyState !== "loading", size, own - (parsed?.own ?? 0), isWaiting, timers.size || !next ? next : null];
  };
  Object.defineProperty(window, "mainblockProgress", { value: progress });
})();
