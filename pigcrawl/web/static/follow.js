// Ask the server for a piece of the page every second, while the page can be seen. `address` may give nothing, to wait.
export async function follow(address, show) {
  for (let seconds = 1; ; ) {
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    if (document.hidden || !address()) continue;
    const answer = await fetch(address()).catch(() => null);
    const html = answer?.ok ? await answer.text().catch(() => null) : null;
    document.body.classList.toggle("cut-off", html === null);
    seconds = html === null ? 5 : 1;
    if (html !== null) show(document.createRange().createContextualFragment(html));
  }
}

// Put in the `fresh` content, touching only what differs, so that the focus and a click under way are not lost.
export function update(old, fresh) {
  const [own, others] = [[...old.childNodes], [...fresh.childNodes]];
  if (own.length !== others.length) {
    const focused = old.contains(document.activeElement) && document.activeElement.id;
    old.replaceChildren(...others);
    if (focused) document.getElementById(focused)?.focus();
    return;
  }
  own.forEach((node, position) => {
    const other = others[position];
    if (node.cloneNode().isEqualNode(other.cloneNode())) update(node, other);
    else node.replaceWith(other);
  });
}
