// A scrolling list of code with a cursor, and the colouring of source text.
import { fill, h, onKeys } from "./dom.js";

const TOKEN = new RegExp(
  [
    /(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/)?$|#\s.*)/,
    /("(?:\\.|[^"\\])*"|\b\d[\w.]*)/,
    /(^\s*[#.]\w+|\b(?:if|else|for|while|do|switch|case|default|break|continue|return|goto|static|inline|const|struct|enum|union|typedef|extern|sizeof)\b)/,
  ]
    .map((part) => part.source)
    .join("|"),
);

/** A line of C or assembly as text and coloured spans. @param {string} text */
function highlighted(text) {
  const kinds = ["", "comment", "literal", "keyword"];
  return text.split(TOKEN).map((part, i) => (part && i % 4 ? h("span", kinds[i % 4], part) : part));
}

/** A line of source that keeps its indentation where it wraps. @param {string} text */
export function sourceCell(text) {
  const indent = text.replaceAll("\t", "    ").search(/\S|$/);
  return h(
    "span",
    { class: "text", style: `--indent: ${indent}ch` },
    ...highlighted(text.trimStart()),
  );
}

/** @template T What a row stands for. */
export class Listing {
  /** The rows that the cursor can stop at. @type {{item: T, element: HTMLElement}[]} */
  rows = [];
  cursor = -1;

  /** @param {string} id @param {string} label @param {(item: T) => void} onChoose */
  constructor(id, label, onChoose) {
    this.onChoose = onChoose;
    this.body = h("div", "rows");
    this.element = h(
      "div",
      { id, class: "listing", tabindex: 0, role: "listbox", "aria-label": label },
      this.body,
    );
    this.element.addEventListener("click", ({ target }) => {
      const index = this.rows.findIndex(
        (row) => target instanceof Node && row.element.contains(target),
      );
      if (index >= 0) this.choose(index);
    });
    onKeys(this.element, {
      arrowup: () => this.choose(this.cursor - 1),
      arrowdown: () => this.choose(this.cursor + 1),
      pageup: () => this.choose(this.cursor - 15),
      pagedown: () => this.choose(this.cursor + 15),
      home: () => this.choose(0),
      end: () => this.choose(Infinity),
    });
  }

  /** @param {{item?: T, element: HTMLElement}[]} rows */
  setRows(rows) {
    fill(this.body);
    for (const { element } of rows) this.body.append(element);
    this.rows = rows.flatMap(({ item, element }) =>
      item === undefined ? [] : [{ item, element }],
    );
    this.rows.forEach(({ element }, index) =>
      Object.assign(element, { role: "option", id: `${this.element.id}-${index}` }),
    );
    this.cursor = -1;
  }

  /** @param {number} index */
  choose(index) {
    index = Math.max(0, Math.min(index, this.rows.length - 1));
    if (index >= this.rows.length) return;
    this.onChoose(this.rows[index].item);
    this.moveTo(index);
  }

  /** Marks some rows. @param {(item: T) => boolean} isMarked */
  mark(isMarked) {
    for (const { item, element } of this.rows) element.classList.toggle("marked", isMarked(item));
  }

  /** Puts the cursor on the first such row. @param {(item: T) => boolean} isWanted */
  find(isWanted) {
    this.moveTo(this.rows.findIndex((row) => isWanted(row.item)));
  }

  /** It scrolls the list, but never the page. @param {number} index */
  moveTo(index) {
    const { element: list } = this;
    this.rows[this.cursor]?.element.removeAttribute("aria-selected");
    const row = this.rows[(this.cursor = index)]?.element;
    list.setAttribute("aria-activedescendant", row?.id ?? "");
    if (!row) return;
    row.ariaSelected = "true";
    const top = row.offsetTop - list.scrollTop;
    if (top < 0 || top > list.clientHeight - row.offsetHeight)
      list.scrollTop = row.offsetTop - list.clientHeight / 3;
  }
}
