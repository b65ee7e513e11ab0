// The page's own elements, typed. They are all in index.html, so none is ever missing.

/** @param {string} id */
export const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id of an input, a text area, a list to choose from or a button */
export const field = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @param {string} id */
export const dialogOf = (id) => /** @type {HTMLDialogElement} */ (document.getElementById(id));

/** @param {string} id */
export const picture = (id) => /** @type {SVGSVGElement} */ (document.querySelector(`svg#${id}`));
