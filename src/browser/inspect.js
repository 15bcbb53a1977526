// @ts-check
// Runs in the page: finds a step's target, and says why a person could not use it.

/**
 * @param {"click" | "hover" | "type" | "select" | "expect" | "text"} purpose
 * @param {string} target
 * @param {string} words
 * @returns {{problem: string} | {found: unknown}}
 */
function inspect(purpose, target, words) {
  const matches = target.startsWith("text=") ? labelled(target.slice(5)) : everything(document, target);
  const shown = matches.filter((element) => element.checkVisibility({ visibilityProperty: true }));
  if (!shown.length) {
    return { problem: matches.length ? `${target} is hidden` : `nothing matches ${target}` };
  }
  const seen = shown.map(wordsOf).join("\n");
  if (purpose === "text" || purpose === "expect") {
    return seen.includes(words) ? { found: seen } : { problem: `${target} shows ${JSON.stringify(seen.slice(0, 500))}` };
  }
  const first = shown[0];
  const element = (purpose === "type" || purpose === "select") && first instanceof HTMLLabelElement ? (first.control ?? first) : first;
  if (purpose !== "hover" && element.matches(":disabled")) return { problem: `${target} is disabled` };
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  if (purpose === "type") return pick(element, target, words) ?? focus(element, target);
  if (purpose === "select") return choose(element, target, words);

  const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const top = /** @type {Document | ShadowRoot} */ (element.getRootNode()).elementFromPoint(x, y);
  if (top && (element.contains(top) || top.closest("label")?.control === element)) return { found: [x, y] };
  return { problem: top ? `${target} is covered by ${top.outerHTML.slice(0, 200)}` : `${target} is off the screen` };
}

/**
 * Matches, in open shadow roots too.
 * @param {Document | ShadowRoot} root
 * @param {string} selector
 * @returns {Element[]}
 */
function everything(root, selector) {
  const inner = [...root.querySelectorAll("*")].flatMap((host) => (host.shadowRoot ? everything(host.shadowRoot, selector) : []));
  return [...root.querySelectorAll(selector), ...inner];
}

/**
 * The innermost elements with these words: exact matches if there are any, and controls before mere text.
 * @param {string} words
 * @returns {Element[]}
 */
function labelled(words) {
  /** @type {(element: Element) => string[]} */
  const names = (element) =>
    [wordsOf(element), element.getAttribute("aria-label"), element.getAttribute("placeholder"), element.getAttribute("alt")].map((name) =>
      (name ?? "").replace(/\s+/g, " ").trim().toLowerCase(),
    );
  const wanted = words.trim().toLowerCase();
  const candidates = everything(document, ":not(html, head, head *, script, style)");
  const partly = candidates.filter((element) => names(element).some((name) => name.includes(wanted)));
  const exactly = partly.filter((element) => element.checkVisibility() && names(element).includes(wanted));
  const matches = exactly.length ? exactly : partly;
  /** @type {Set<Element | null>} */
  const outer = new Set(matches.map((element) => element.parentElement));
  /** @type {(element: Element) => number} */
  const rank = (element) => (element.closest("a, button, input, label, select, summary, textarea, [role]") ? 0 : 1);
  return matches.filter((element) => !outer.has(element)).sort((one, other) => rank(one) - rank(other));
}

/**
 * @param {Element} element
 * @returns {string}
 */
function wordsOf(element) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.label ?? "";
  return element instanceof HTMLElement ? element.innerText : (element.textContent ?? "");
}

/**
 * Sets a field that has a picker, where what keys do depends on the locale. Nothing, for any other.
 * @param {Element} element
 * @param {string} target
 * @param {string} words
 * @returns {{problem: string} | {found: "set"} | undefined}
 */
function pick(element, target, words) {
  /** @type {Record<string, string>} */
  const examples = {
    color: "#0080ff",
    date: "2030-01-31",
    "datetime-local": "2030-01-31T13:45",
    month: "2030-01",
    range: "a number on its scale",
    time: "13:45",
    week: "2030-W05",
  };
  if (!(element instanceof HTMLInputElement) || !examples[element.type] || element.readOnly) return undefined;
  element.focus();
  // React ignores a change that is made through the element's own `value`.
  Reflect.set(HTMLInputElement.prototype, "value", words, element);
  if (element.value !== words) return { problem: `${target} takes a value such as ${examples[element.type]}` };
  announce(element);
  return { found: "set" };
}

/** @param {Element} element */
function announce(element) {
  for (const event of ["input", "change"]) element.dispatchEvent(new Event(event, { bubbles: true }));
}

/**
 * Selects what a field holds, so that typing replaces it.
 * @param {Element} element
 * @param {string} target
 * @returns {{problem: string} | {found: true}}
 */
function focus(element, target) {
  if (!(element instanceof HTMLElement) || !element.matches(":read-write")) return { problem: `${target} takes no text` };
  element.focus();
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) element.select();
  else getSelection()?.selectAllChildren(element);
  return { found: true };
}

/**
 * @param {Element} element
 * @param {string} target
 * @param {string} wanted
 * @returns {{problem: string} | {found: true}}
 */
function choose(element, target, wanted) {
  if (!(element instanceof HTMLSelectElement)) return { problem: `${target} is no <select>` };
  const options = [...element.options].filter((option) => !option.disabled);
  const option = options.find((option) => option.label === wanted || option.value === wanted);
  if (!option) return { problem: `${target} offers only ${JSON.stringify(options.map((option) => option.label))}` };
  option.selected = true;
  announce(element);
  return { found: true };
}
