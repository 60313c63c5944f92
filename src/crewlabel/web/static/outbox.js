// Sends votes to the server. Each stays in the browser's storage until it is acknowledged,
// so it survives a dead network, a reload and a closed tab.

import { request } from "./http.js";
import { apiUrl } from "./urls.js";

// The votes that the server has not acknowledged yet, which are sent one at a time.
export class Outbox {
  #prefix;
  #onReply;
  #onAdopted;
  #waiting = new Map(); // by lease id
  #sending = false;

  // Calls onReply(id, vote, {status, body}) with each reply of the server.
  // Calls onAdopted(id, vote) for each vote from an earlier visit or another tab. This tab sends those too, in case the
  // other is closed.
  constructor(prefix, onReply, onAdopted) {
    this.#prefix = `${prefix}/vote/`;
    this.#onReply = onReply;
    this.#onAdopted = onAdopted;
  }

  // Sends the votes that earlier visits left in storage, and watches for those of other tabs.
  start() {
    addEventListener("storage", ({ key, newValue }) => this.#adopt(key, newValue));
    this.#withStorage((storage) => {
      for (const key of Object.keys(storage)) this.#adopt(key, storage.getItem(key));
    });
  }

  // Returns the number of waiting votes.
  get size() {
    return this.#waiting.size;
  }

  // Returns the lease ids of the waiting votes.
  get ids() {
    return [...this.#waiting.keys()];
  }

  // Stores and sends a vote, which replaces any that is waiting for the same lease.
  put(id, vote) {
    this.#waiting.set(id, vote);
    this.#withStorage((storage) => storage.setItem(this.#prefix + id, JSON.stringify(vote)));
    this.#send();
  }

  #adopt(key, stored) {
    if (!stored || !key.startsWith(this.#prefix)) return;
    const [id, vote] = [key.slice(this.#prefix.length), JSON.parse(stored)];
    if (this.#waiting.get(id)?.seq > vote.seq) return;
    this.#waiting.set(id, vote);
    this.#onAdopted(id, vote);
    this.#send();
  }

  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    while (this.#waiting.size) {
      const [[id, vote]] = this.#waiting;
      const reply = await request("PUT", apiUrl(`leases/${id}/vote`), vote);
      if (this.#waiting.get(id) === vote) this.#waiting.delete(id);
      // A refused vote stays stored: it may be accepted when this person opens a valid link again.
      if (reply.status === 200) this.#forget(id, vote);
      this.#onReply(id, vote, reply);
    }
    this.#sending = false;
  }

  #forget(id, vote) {
    this.#withStorage((storage) => {
      if (storage.getItem(this.#prefix + id) === JSON.stringify(vote)) storage.removeItem(this.#prefix + id);
    });
  }

  #withStorage(use) {
    try {
      use(localStorage);
    } catch {
      // Storage is off or full. Votes are still retried for as long as the page is open.
    }
  }
}
