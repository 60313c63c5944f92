// Recognises the second click of a double click, which would act on whatever the first put under the pointer.

const USUAL_MILLISECONDS = 500; // the systems' default; a touch screen counts only quicker taps as double
const LONGEST_MILLISECONDS = 1500; // for clicks that the system itself counts as double
const NEAR_PIXELS = 24;

let last = { time: performance.now(), x: NaN, y: NaN }; // the first half may have loaded this page

// Records a click that changes the page. A click made by keyboard has no second half, and is ignored.
export function noteClick(event) {
  if (event.detail) last = { time: event.timeStamp, x: event.clientX, y: event.clientY };
}

// Returns whether a click is the second half of a double click.
export function isSecondClick(event) {
  const elapsed = event.timeStamp - last.time;
  if (event.detail > 1) return elapsed < LONGEST_MILLISECONDS;
  return event.detail === 1 && elapsed < USUAL_MILLISECONDS && Math.hypot(event.clientX - last.x, event.clientY - last.y) < NEAR_PIXELS;
}

// Wraps a click's handler, so that a double click runs it once.
export const once = (handler) => (event) => {
  if (isSecondClick(event)) return;
  noteClick(event);
  handler(event);
};
