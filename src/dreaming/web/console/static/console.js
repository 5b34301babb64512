// Every page works without this file. It adds shortcuts, and decisions that keep your place.
"use strict";

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const boxes = () => all('input[form="selection"][name="ids"]');
const FIELD = 'textarea, select, input:not([type="checkbox"], [type="radio"])';
const OPENS_A_BOX = "eErR/";
const edited = (root) => all("textarea, input[name=reason]", root).some((field) => field.value !== field.defaultValue);
const unsaved = (item) => all(".editor", item).some(edited);
let busy = false;
let typedWhileBusy = false;

class Refusal extends Error {
  constructor(...nodes) {
    super();
    this.nodes = nodes;
  }
}

async function load(url, options) {
  const response = await fetch(url, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok || !one("#app", page)) {
    const signedOut = one("#token", page) && "You are signed out. Reload the page to sign in.";
    throw new Refusal(...(one('[role="alert"]', page)?.childNodes ?? [signedOut || `The server answered ${response.status}.`]));
  }
  return { page, url: response.url };
}

function complain(error) {
  const toast = document.createElement("p");
  toast.className = "toast problem";
  toast.append(document.createElement("span"));
  toast.firstChild.append(...(error.nodes ?? ["The server did not answer. Reload to see where things stand."]));
  one("#result").replaceChildren(toast);
}

// Puts a fresh page in this one's place. Other proposals keep their ticks, open quotes and half-typed edits.
function replacePage({ page, url }, form) {
  const items = all("article.item");
  const acted = form.id === "selection" ? items.filter((item) => one(":checked", item)) : [form.closest("article")];
  for (const item of items.filter((item) => !acted.includes(item))) {
    const fresh = page.getElementById(item.id);
    if (!fresh && unsaved(item)) (one("article.item, .empty", page) ?? one("#main", page).lastChild).before(item);
    else if (edited(item) || one(":checked, details[open], .turns", item)) fresh?.replaceWith(item);
  }
  const known = new Set(items.map((item) => item.id));
  const undone = form.closest("#result");
  const moved = new URL(url).pathname !== location.pathname;
  one("#app").replaceWith(one("#app", page));
  one("#result").replaceChildren(...one("#result", page).childNodes);
  document.title = page.title;
  history[moved ? "pushState" : "replaceState"](null, "", url);
  showSelection();
  const onward = items.slice(Math.max(0, items.indexOf(acted[0]))).concat([...items].reverse());
  const returned = undone && all("article.item").find((item) => !known.has(item.id));
  const following = onward.map((item) => document.getElementById(item.id)).find(Boolean);
  return returned || ((acted[0] || undone) && following);
}

async function send(form, submitter) {
  const fields = new URLSearchParams(new FormData(form, submitter));
  const action = form.getAttribute("action");
  const focused = document.activeElement.id;
  busy = document.body.ariaBusy = true;
  typedWhileBusy = false;
  try {
    if (form.method === "post") {
      const answer = await load(action, { method: "POST", body: fields });
      const field = document.activeElement.closest(FIELD);
      const stillTyping = typedWhileBusy || field?.form !== form;
      const next = replacePage(answer, form);
      if (field?.isConnected) field.focus({ preventScroll: true });
      else if (next) visit(next);
      else one("#main").focus({ preventScroll: true });
      if (field && !field.isConnected && stillTyping) pause(true);
    } else {
      replacePage(await load(`${action}?${fields}`), form);
      if (focused === "search" && one(".item")) visit(one(".item"));
      else document.getElementById(focused)?.focus();
      if (typedWhileBusy) pause(true);
    }
  } catch (error) {
    complain(error);
  } finally {
    busy = document.body.ariaBusy = false;
  }
}

// Somebody who thinks that a text box is open goes on typing, and those letters must not run as shortcuts.
function pause(paused) {
  if (one("#paused")) one("#paused").hidden = !paused;
}

function inView(item) {
  const { top, bottom, height } = item.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, 0) >= Math.min(height, innerHeight) / 2;
}

function visit(item) {
  item.focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
}

function step(by) {
  const items = all(".item");
  const place = items.indexOf(document.activeElement.closest(".item"));
  const next = place < 0 ? items.find((item) => item.getBoundingClientRect().top >= 0) : items[place + by];
  if (next) visit(next);
}

function showSelection() {
  if (!one(".bulk")) return;
  const ticked = boxes().filter((box) => box.checked);
  const risky = ticked.filter((box) => box.closest('[data-risk="high"]')).length;
  const every = one("#select-all");
  every.checked = ticked.length === boxes().length;
  every.indeterminate = ticked.length > 0 && !every.checked;
  one("#keep-selected")?.toggleAttribute("hidden", !ticked.every((box) => box.closest("[data-rival]")));
  one(".bulk").classList.toggle("idle", !ticked.length);
  one("#selected").textContent = ticked.length
    ? `${ticked.length} selected${risky ? `, ${risky} of high risk` : ""}`
    : "Select all on this page";
}

async function toggleContext(link) {
  const quote = link.closest(".quote");
  const open = one(".turns", quote);
  try {
    const turns = open || one(".turns", (await load(link.href)).page);
    if (open) open.remove();
    else if (!one(".turns", quote)) quote.append(turns);
    for (const turn of all("[id]", turns)) turn.removeAttribute("id");
    link.textContent = open ? "Show in the transcript" : "Hide the transcript";
    one("mark", quote)?.scrollIntoView({ block: "nearest" });
  } catch (error) {
    complain(error);
  }
}

function closeMenus(except) {
  for (const menu of all("details.menu[open]")) if (!menu.contains(except) && !(menu.matches(".editor") && edited(menu))) menu.open = false;
}

function openMenu(menu) {
  closeMenus(menu);
  menu.open = true;
  const field = one('textarea, input:not([type="hidden"])', menu);
  field?.focus({ preventScroll: true });
  field?.setSelectionRange(field.value.length, field.value.length);
  one(".panel", menu).scrollIntoView({ block: "nearest" });
}

// A key presses the control that names it: on the proposal in focus, or else one that belongs to no proposal.
function press(key) {
  if (key === "j" || key === "k") return step(key === "j" ? 1 : -1);
  if (key === "/") return one("#search") ? one("#search").focus() : pause(true);
  if (key === "?") return one("#shortcuts").showModal();
  const item = document.activeElement.closest("article");
  const controls = all("[data-key]").filter((control) => control.dataset.key === key && control.checkVisibility());
  const control = controls.find((control) => [item, null].includes(control.closest("article")));
  if (!control) pause(OPENS_A_BOX.includes(key));
  else if (control.matches("article button") && !inView(item)) item.scrollIntoView({ block: "center" });
  else if (control.matches("summary")) openMenu(control.parentElement);
  else control.click();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!one("#app") || one("dialog[open]") || event.isComposing) return;
  const typing = target.matches(FIELD);
  const command = event.ctrlKey || event.metaKey;
  const menu = target.closest("details.menu");
  if (key === "Escape" && !one("#paused").hidden) pause(false);
  else if (!typing && !one("#paused").hidden) {
    if (key !== "Tab" && !command && !event.altKey) event.preventDefault();
  } else if (key === "Escape") {
    if (menu?.matches(".editor")) one("form", menu).reset();
    closeMenus(null);
    if (menu) one("summary", menu).focus();
    else if (typing) target.blur();
    else one("#result").replaceChildren();
  } else if (key === "Enter" && menu && typing && (command || target.matches("input"))) {
    event.preventDefault();
    one('.panel button:not([type="reset"])', menu).click();
  } else if (/^[a-z/?]$/i.test(key) && !typing && !command && !event.altKey && one("#single-keys").checked) {
    event.preventDefault();
    // Shift decides the case, so that Caps Lock cannot turn one approval into a bulk one.
    const meant = event.shiftKey ? key.toUpperCase() : key.toLowerCase();
    // A held key must not decide on proposals that nobody has seen.
    if (busy) pause(OPENS_A_BOX.includes(meant));
    else if (!event.repeat || "jk".includes(meant)) press(meant);
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "dialog" || form.hasAttribute("data-leaves")) return;
  event.preventDefault();
  const ticked = form.id === "selection" ? boxes().filter((box) => box.checked) : [];
  const open = ticked.map((box) => box.closest("article")).find(unsaved);
  if (open) {
    complain(new Refusal("A selected proposal has an edit that is not saved. Save or cancel it first."));
    openMenu(one(".editor", open));
  } else if (!busy) send(form, event.submitter);
});

document.addEventListener("reset", ({ target }) => {
  const menu = target.closest("details.menu");
  menu.open = false;
  one("summary", menu).focus();
});

document.addEventListener("input", () => (typedWhileBusy ||= busy));

document.addEventListener("click", (event) => {
  const { target } = event;
  const link = target.closest("a[data-context]");
  const menu = target.closest("details.menu > summary")?.parentElement;
  closeMenus(target);
  if (event.isTrusted) pause(false);
  // By the second click of a double click, the next proposal's button may be under the pointer.
  if (event.detail > 1 && target.closest("button")) event.preventDefault();
  else if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    toggleContext(link);
  } else if (menu && !menu.open) {
    event.preventDefault();
    openMenu(menu);
  } else if (menu?.matches(".editor") && edited(menu)) event.preventDefault();
  else if (target.closest("[data-dismiss], p.toast")) one("#result").replaceChildren();
  else if (target.closest('[data-key="?"]')) press("?");
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "select-all") for (const box of boxes()) box.checked = target.checked;
  if (target.id === "single-keys") localStorage.setItem("single-keys", target.checked);
  if (target.matches(".filters select")) target.form.requestSubmit();
  showSelection();
});

addEventListener("popstate", () => location.hash || location.reload());
if (one("#app")) {
  one("#single-keys").checked = localStorage.getItem("single-keys") !== "false";
  showSelection();
}
