// Votes on their way to the server. Each stays in the browser's storage until it is acknowledged,
// so it survives a dead network, a reload and a closed tab.

import { request } from "./http.js";

export class Outbox {
  #prefix;
  #onReply;
  #waiting = new Map(); // by lease id
  #sending = false;

  // onReply(id, vote, {status, body}) hears each verdict.
  constructor(prefix, onReply) {
    this.#prefix = `${prefix}/vote/`;
    this.#onReply = onReply;
    this.#withStorage((storage) => {
      for (const key of Object.keys(storage).filter((key) => key.startsWith(this.#prefix))) {
        this.#waiting.set(key.slice(this.#prefix.length), JSON.parse(storage.getItem(key)));
      }
    });
    this.#send();
  }

  get size() {
    return this.#waiting.size;
  }

  has(id) {
    return this.#waiting.has(id);
  }

  put(id, vote) {
    this.#waiting.set(id, vote);
    this.#withStorage((storage) => storage.setItem(this.#prefix + id, JSON.stringify(vote)));
    this.#send();
  }

  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    while (this.#waiting.size) {
      const [[id, vote]] = this.#waiting;
      const reply = await request("PUT", `/api/v1/leases/${id}/vote`, vote);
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
