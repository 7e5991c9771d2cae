const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

// Text goes in as text, never as markup.
function add(parent, tag, attributes = {}, text = "") {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const child = parent.appendChild(document.createElementNS(space, tag));
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return child;
}

// The values of the named controls live in the address, so Back, Reload and a link bring them
// back. They have autocomplete="off": a browser would restore them without telling the page.
const controls = () => [...document.querySelectorAll("input[name], select[name]")];

function remember() {
  const values = new URLSearchParams(controls().map(({ name, value }) => [name, value]));
  history.replaceState(null, "", `#${values}`);
}

function openPage(show) {
  const recall = () => {
    const values = new URLSearchParams(location.hash.slice(1));
    for (const control of controls()) {
      const before = control.value;
      control.value = values.get(control.name) ?? before;
      if (control.selectedIndex < 0) control.value = before;
    }
    return show();
  };
  addEventListener("hashchange", recall);
  addEventListener("change", remember);
  Promise.resolve(recall()).then(() => document.body.removeAttribute("aria-busy"));
}
