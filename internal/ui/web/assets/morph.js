// @ts-check
// Makes the page look like a newer copy of it, and touches only what differs.
// So focus, selection, scrolling, typed text and open folds stay as the reader left them.
"use strict";

/**
 * @param {Node} node
 * @returns {string} what the node is matched by, or "" if that is its place
 */
function keyOf(node) {
  return (node instanceof Element && node.getAttribute("id")) || "";
}

/**
 * @param {Node} current
 * @param {Node} fresh has the same name
 * @returns {void}
 */
function morph(current, fresh) {
  if (current.isEqualNode(fresh)) {
    return;
  }
  if (current instanceof Element && fresh instanceof Element) {
    morphAttributes(current, fresh);
    morphChildren(current, fresh);
  } else {
    current.nodeValue = fresh.nodeValue;
  }
}

/**
 * @param {Element} current
 * @param {Element} fresh
 * @returns {void}
 */
function morphAttributes(current, fresh) {
  for (const name of new Set([...current.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    // Whether a fold is open is the reader's choice.
    if (name === "open" || value === current.getAttribute(name)) {
      continue;
    }
    if (value === null) {
      current.removeAttribute(name);
    } else {
      current.setAttribute(name, value);
    }
  }
}

/**
 * @param {Element} parent
 * @param {Element} fresh
 * @returns {void}
 */
function morphChildren(parent, fresh) {
  const wanted = [...fresh.childNodes];
  const matches = matchChildren([...parent.childNodes], wanted);
  const kept = new Set(matches.values());
  for (const child of [...parent.childNodes]) {
    if (!kept.has(child)) {
      child.remove();
    }
  }
  let place = parent.firstChild;
  for (const next of wanted) {
    const match = matches.get(next);
    if (match === place) {
      place = match.nextSibling;
    } else {
      parent.insertBefore(match ?? next, place);
    }
    if (match) {
      morph(match, next);
    }
  }
}

/**
 * Pairs each fresh node with the current one that it stands for, if there is one.
 * A node with no key can only match one that follows the same keyed sibling, so such nodes never push others around.
 *
 * @param {ChildNode[]} current
 * @param {ChildNode[]} fresh
 * @returns {Map<ChildNode, ChildNode>}
 */
function matchChildren(current, fresh) {
  /** @type {(nodes: ChildNode[]) => Map<string, ChildNode>} */
  const byName = (nodes) => {
    const named = new Map();
    let [after, count] = ["", 0];
    for (const node of nodes) {
      const key = keyOf(node);
      [after, count] = key ? [key, 0] : [after, count + 1];
      named.set(`${after} ${count} ${node.nodeName}`, node);
    }
    return named;
  };
  const old = byName(current);
  const matches = new Map();
  for (const [name, node] of byName(fresh)) {
    if (old.has(name)) {
      matches.set(node, old.get(name));
    }
  }
  return matches;
}

/**
 * Runs a change of the page, and then puts the reader back where they were.
 *
 * @param {Element} root
 * @param {() => void} change
 * @returns {void}
 */
function keepingPlace(root, change) {
  const focused = document.activeElement;
  const scrolledBack = [...root.querySelectorAll(".log")].filter(
    (log) => log.scrollHeight - log.scrollTop - log.clientHeight > 4,
  );
  const landmarks = [...root.querySelectorAll("[id]:not(.log *)")]
    .map((element) => ({ element, box: element.getBoundingClientRect() }))
    .filter(({ box }) => box.height > 0 && box.bottom > 0 && box.top < innerHeight);

  change();

  for (const log of root.querySelectorAll(".log")) {
    if (!scrolledBack.includes(log)) {
      log.scrollTop = log.scrollHeight;
    }
  }
  if (focused instanceof HTMLElement && focused.isConnected && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
  // The median, so that one row which has moved far does not take the reader along.
  const shifts = landmarks
    .filter(({ element }) => element.isConnected)
    .map(({ element, box }) => element.getBoundingClientRect().top - box.top)
    .sort((a, b) => a - b);
  if (scrollY > 0 && shifts.length > 0) {
    scrollBy(0, shifts[shifts.length >> 1]);
  }
}
