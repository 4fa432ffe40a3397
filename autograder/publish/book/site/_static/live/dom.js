/** Return a new element. Strings among its children stay text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

/** The address of a page or file, given from the top of the site. */
export const siteUrl = (path) => new URL(`../../${path}`, import.meta.url);

export async function fetchFile(path) {
  const response = await fetch(siteUrl(path));
  if (!response.ok) throw new Error(`${path} could not be loaded (${response.status})`);
  return response;
}

export const fetchJson = async (path) => (await fetchFile(path)).json();
