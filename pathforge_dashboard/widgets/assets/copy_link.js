// Only the browser knows the address that it reached the server by, so the link is finished here.
export default function ({ data, parentElement }) {
  const [button, field, note] = ["button", "input", "p"].map((tag) => parentElement.querySelector(tag));
  const link = () => {
    const url = new URL(window.location.href);
    if (data.publicName && ["127.0.0.1", "localhost", "[::1]"].includes(url.hostname)) {
      url.hostname = data.publicName;
    }
    url.search = data.query;
    url.hash = "";
    return url.href;
  };
  if (field.value !== link()) field.hidden = note.hidden = true;
  button.onclick = () => {
    field.value = link();
    field.hidden = note.hidden = false;
    field.select();
    // navigator.clipboard does not exist on a plain http:// address of another machine.
    const copied = document.execCommand("copy");
    note.textContent = `${copied ? "Copied." : "Press Ctrl+C to copy."} ${data.note}`;
  };
}
