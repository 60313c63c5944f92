// The compiler cannot see the templates, so it takes any use of an element that a script finds in a page or an event.

type Listener<Kind> = (event: Kind & { target: any; currentTarget: any }) => unknown;
type Listening = boolean | AddEventListenerOptions;

declare function addEventListener<Name extends keyof WindowEventMap>(name: Name, listener: Listener<WindowEventMap[Name]>, options?: Listening): void;

interface Document {
  addEventListener<Name extends keyof DocumentEventMap>(name: Name, listener: Listener<DocumentEventMap[Name]>, options?: Listening): void;
  getElementById(id: string): any;
  getElementsByName(name: string): NodeListOf<any>;
}

interface ParentNode {
  querySelector(selectors: string): any;
  querySelectorAll(selectors: string): NodeListOf<any>;
}

interface Element {
  closest(selectors: string): any;
}
