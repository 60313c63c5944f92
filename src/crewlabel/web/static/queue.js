// Keeps the labeler's work in step with the server.

import { request } from "./http.js";
import { loadItem } from "./items.js";
import { Outbox } from "./outbox.js";
import { apiUrl } from "./urls.js";

const AHEAD = 4; // more would outlast a longer gap in the network, but be chosen by an older model
const MOST_LEASES = 50;
const UNDOABLE = 60;
const POLL_MILLISECONDS = { wait: 3000, done: 15000, paused: 15000 };
const LOADING_POLL_MILLISECONDS = 5000; // the owner may take out an item that cannot be loaded

// The leases ahead, those just answered, and the state that the server last reported.
export class WorkQueue {
  ahead = []; // a lease's `element` is undefined while it loads, and null if it cannot be shown
  answered = []; // leases with their `answers`, what was `said`, and the `step` that they share if answered at once
  state = "working"; // or wait, done, paused, refused
  completion; // {code, url}, at the end for someone from a paid crowd
  warning = "";
  #wanted = AHEAD;
  #asking = false;
  #askAgain = false;
  #timer;
  #sent = new Map(); // by lease id: the highest seq that this browser is known to have sent
  #inFlight = new Set(); // leases that the claim under way may see before or after their answer

  // Calls onChange(replaced) after every change. `replaced` says that the server has taken away the first lease.
  /** @param {DOMStringMap} page */
  constructor({ edition, storage, votes, instructions }, onChange) {
    this.edition = edition;
    this.storage = storage;
    this.instructions = instructions;
    this.votes = Number(votes);
    this.onChange = onChange;
    this.outbox = new Outbox(storage, (...verdict) => this.#heard(...verdict), (...sent) => this.#sentElsewhere(...sent));
    try {
      this.answered = JSON.parse(sessionStorage.getItem(storage)) ?? [];
    } catch {
      // Without storage, undo does not reach back past a reload.
    }
  }

  // Starts the outbox, and refreshes the leases whenever the tab becomes visible again.
  start() {
    this.outbox.start();
    // Meanwhile the leases may have expired, or been answered on another device.
    document.addEventListener("visibilitychange", () => document.hidden || this.#refill());
  }

  // Sets how many items the page shows at once, and claims enough leases for that.
  showAtOnce(count) {
    this.#wanted = count + AHEAD - 1;
    this.#refill();
  }

  // Gives these leases the same answers, which are `said` so to the labeler.
  answer(leases, answers, note, said) {
    this.#finish(leases, said, () => (note ? { answers, note } : { answers }));
  }

  // Skips these leases. An item that could not be shown is reported as broken, whatever the `reason`.
  skip(leases, reason) {
    this.#finish(leases, "skipped", (lease) => ({ answers: {}, skip: lease.element ? reason : "broken" }));
  }

  // Undoes the last answer or skip, and returns the leases that it puts back in the queue.
  undo() {
    const { step } = this.answered.at(-1);
    const back = [];
    while (this.answered.at(-1)?.step === step) {
      const lease = Object.assign(this.answered.pop(), { undone: true });
      back.push(lease);
      this.ahead.unshift(lease);
      if (!lease.element) this.#load(lease);
      this.#count(lease, false);
      this.#send(lease, { answers: {} });
    }
    return back;
  }

  #finish(leases, said, voteOn) {
    const step = (this.answered.at(-1)?.step ?? 0) + 1;
    for (const lease of leases) {
      const vote = voteOn(lease);
      this.ahead = this.ahead.filter((each) => each !== lease);
      this.answered = [...this.answered.slice(1 - UNDOABLE), Object.assign(lease, { said, step, answers: vote.answers })];
      this.#count(lease, !vote.skip);
      // Only an undo may change a vote. Without one, a vote that the server has was cast on another page.
      this.#send(lease, { ...vote, overwrite: Boolean(lease.undone) });
    }
  }

  #count(lease, counted) {
    this.votes += Number(counted) - Number(lease.counted ?? false);
    lease.counted = counted;
  }

  #send(lease, vote) {
    lease.seq = Math.max(lease.seq + 1, (this.#sent.get(lease.id) ?? 0) + 1, Date.now()); // the clock orders two devices
    this.warning = "";
    this.#noteSent(lease.id, lease.seq);
    this.outbox.put(lease.id, { seq: lease.seq, ...vote });
    try {
      sessionStorage.setItem(this.storage, JSON.stringify(this.answered.map(({ element, ...rest }) => rest)));
    } catch {
      // Without storage, undo does not reach back past a reload.
    }
    this.onChange();
  }

  #noteSent(id, seq) {
    this.#sent.set(id, Math.max(seq, this.#sent.get(id) ?? 0));
    this.#inFlight.add(id);
  }

  // Takes note of a vote from another tab or an earlier visit, and drops its lease if the vote finishes it.
  #sentElsewhere(id, vote) {
    this.#noteSent(id, vote.seq);
    if (vote.skip || Object.keys(vote.answers).length) this.ahead = this.ahead.filter((lease) => lease.id !== id);
    this.onChange();
  }

  // Handles the server's reply to a vote.
  #heard(id, vote, { status, body }) {
    const lease = this.answered.find((each) => each.id === id && each.seq === vote.seq);
    if (status === 401 || status === 403) this.state = "refused";
    else if (status !== 200) this.warning = "A vote was refused. Open your own link again to resend it.";
    else if (body.already_answered) {
      this.warning = "You had answered that one on another page. The first answer stands.";
      this.answered = this.answered.filter((each) => each !== lease);
    } else if (Object.keys(vote.answers).length && !body.counted) {
      this.warning = "Saved, but too late to count. The owner sees it as late work.";
      if (lease) this.#count(lease, false);
    }
    this.onChange();
    this.#refill();
  }

  // Renews the leases and claims more, with one request under way at a time.
  async #refill() {
    this.#askAgain = this.#asking;
    if (this.#asking || this.state === "refused") return;
    this.#asking = true;
    clearTimeout(this.#timer);
    // Leases whose answers are still on their way look open to the server.
    const held = Math.max(this.#wanted, this.ahead.length);
    const count = Math.min(held + Math.min(this.outbox.size, held), MOST_LEASES);
    const resume = [...this.outbox.ids, ...this.ahead.map((lease) => lease.id)].slice(0, MOST_LEASES);
    this.#inFlight = new Set(this.outbox.ids);
    const { body, headers } = await request("POST", apiUrl("leases"), { count, resume });
    const first = this.ahead[0];
    this.completion = body?.completion;
    this.state = body?.state ?? "refused";
    if (body) this.#take(body.leases, headers);
    this.#asking = false;
    this.onChange(Boolean(first) && first !== this.ahead[0]);
    const delay = POLL_MILLISECONDS[this.state] ?? LOADING_POLL_MILLISECONDS;
    if (this.#askAgain) this.#refill();
    else this.#timer = setTimeout(() => this.#poll(), delay);
  }

  // Asks for leases again unless an item is shown, so that the leases of somebody who has left can expire.
  #poll() {
    if (this.state !== "working" || this.ahead[0]?.element === undefined) this.#refill();
  }

  // Brings the queue in line with the leases and headers that the server has sent.
  #take(leases, headers) {
    const edition = headers.get("Crewlabel-Edition") ?? this.edition;
    if (edition !== this.edition && !this.outbox.size) location.reload(); // the classes or the shown columns have changed
    if (!this.#inFlight.size) this.votes = Number(headers.get("Crewlabel-Votes") ?? this.votes);
    if (this.state !== "paused") this.instructions = headers.get("Crewlabel-Instructions") ?? "";
    // A lease that the server does not hold was answered elsewhere, or has lost its place, and would not be paid.
    const isHeld = ({ id }) => this.#inFlight.has(id) || leases.some((lease) => lease.id === id);
    if (this.ahead.some((lease) => lease.undone && !isHeld(lease))) this.warning = "That item can no longer be answered: its place has been taken.";
    this.ahead = this.state === "paused" ? [] : this.ahead.filter(isHeld);
    for (const lease of leases) {
      const same = (each) => each.id === lease.id;
      const isOldNews = this.#inFlight.has(lease.id) && this.#sent.get(lease.id) > lease.seq;
      if (isOldNews || this.ahead.some(same)) continue;
      this.answered = this.answered.filter((each) => !same(each));
      this.ahead.push(lease);
      this.#load(lease);
    }
  }

  async #load(lease) {
    lease.element = await loadItem(lease, () => this.ahead.includes(lease));
    this.onChange();
  }
}
