// The labeler's work: the leases ahead, those just answered, and what the server last said.

import { request } from "./http.js";
import { loadItem } from "./items.js";
import { Outbox } from "./outbox.js";

const AHEAD = 4; // more would outlast a longer gap in the network, but be chosen by an older model
const MOST_LEASES = 50;
const UNDOABLE = 60;
const POLL_MILLISECONDS = { wait: 3000, done: 15000, paused: 15000 };

export class Desk {
  ahead = []; // a lease's `element` is undefined while it loads, and null if it cannot be shown
  answered = []; // leases with what was `said`, and the `step` that they share if answered at once
  state = "working"; // or wait, done, paused, refused
  completion; // {code, url}, at the end for someone from a paid crowd
  warning = "";
  #wanted = AHEAD;
  #asking = false;
  #askAgain = false;
  #timer;
  #countIsOld; // the page was drawn before the last visit's votes were in

  constructor({ edition, storage, votes }, onChange) {
    Object.assign(this, { edition, storage, votes: Number(votes), onChange });
    this.outbox = new Outbox(storage, (id, vote, reply) => this.#heard(id, vote, reply));
    this.#countIsOld = this.outbox.size > 0;
    try {
      this.answered = JSON.parse(sessionStorage.getItem(storage)) ?? [];
    } catch {
      // Without storage, undo does not reach back past a reload.
    }
  }

  // Starts the work too.
  showAtOnce(count) {
    this.#wanted = count + AHEAD - 1;
    this.#refill();
  }

  answer(leases, answers) {
    const said = Object.values(answers).map((answer) => [answer].flat().join(", ") || "none");
    this.#settle(leases, said.join("; "), () => ({ answers }));
  }

  skip(leases, reason) {
    this.#settle(leases, "skipped", (lease) => ({ answers: {}, skip: lease.element ? reason : "broken" }));
  }

  undo() {
    const { step } = this.answered.at(-1);
    while (this.answered.at(-1)?.step === step) {
      const lease = this.answered.pop();
      this.ahead.unshift(lease);
      if (!lease.element) this.#load(lease);
      this.#count(lease, false);
      this.#send(lease, { answers: {} });
    }
  }

  #settle(leases, said, voteOn) {
    const step = (this.answered.at(-1)?.step ?? 0) + 1;
    for (const lease of leases) {
      const vote = voteOn(lease);
      this.ahead = this.ahead.filter((each) => each !== lease);
      this.answered = [...this.answered.slice(1 - UNDOABLE), Object.assign(lease, { said, step })];
      this.#count(lease, !vote.skip);
      this.#send(lease, vote);
    }
  }

  #count(lease, counted) {
    this.votes += Number(counted) - Number(lease.counted ?? false);
    lease.counted = counted;
  }

  #send(lease, vote) {
    lease.seq = Math.max(lease.seq + 1, Date.now()); // the clock orders answers from two tabs
    this.warning = "";
    this.outbox.put(lease.id, { seq: lease.seq, ...vote });
    try {
      sessionStorage.setItem(this.storage, JSON.stringify(this.answered.map(({ element, ...rest }) => rest)));
    } catch {
      // As above.
    }
    this.onChange();
  }

  #heard(id, vote, { status, body }) {
    if (status === 401 || status === 403) this.state = "refused";
    else if (status !== 200) this.warning = "A vote was refused. Open your own link again to resend it.";
    else if (Object.keys(vote.answers).length && !body.counted) {
      this.warning = "Saved, but too late to count.";
      const lease = this.answered.find((each) => each.id === id && each.seq === vote.seq);
      if (lease) this.#count(lease, false);
    }
    this.onChange();
    this.#refill();
    if (this.#countIsOld && !this.outbox.size) this.#recount();
  }

  async #recount() {
    const before = this.votes;
    const { body } = await request("GET", "/api/v1/me");
    if (!body || this.votes !== before) return;
    this.votes = body.votes;
    this.#countIsOld = false;
    this.onChange();
  }

  async #refill() {
    this.#askAgain = this.#asking;
    if (this.#asking || this.state === "refused") return;
    this.#asking = true;
    clearTimeout(this.#timer);
    // Leases whose answers are still on their way look open to the server.
    const held = Math.max(this.#wanted, this.ahead.length);
    const count = Math.min(held + Math.min(this.outbox.size, held), MOST_LEASES);
    const { body, headers } = await request("POST", "/api/v1/leases", { count });
    if (body && (headers.get("Crewlabel-Edition") ?? this.edition) !== this.edition && !this.outbox.size) location.reload(); // the classes have changed
    this.completion = body?.completion;
    this.state = body?.state ?? "refused";
    if (this.state === "paused") this.ahead = []; // the pause has ended these leases
    for (const lease of body?.leases ?? []) this.#accept(lease);
    this.#asking = false;
    this.onChange();
    if (this.#askAgain) this.#refill();
    else if (this.state in POLL_MILLISECONDS) this.#timer = setTimeout(() => this.#refill(), POLL_MILLISECONDS[this.state]);
  }

  #accept(lease) {
    const same = (each) => each.id === lease.id;
    const answeredSince = this.outbox.has(lease.id) || this.answered.some((each) => same(each) && each.seq > lease.seq);
    if (answeredSince || this.ahead.some(same)) return;
    this.answered = this.answered.filter((each) => !same(each));
    this.ahead.push(lease);
    this.#load(lease);
  }

  async #load(lease) {
    lease.element = await loadItem(lease);
    this.onChange();
  }
}
