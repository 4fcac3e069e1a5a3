// Gives Node the little of a browser that the modules need. Import it first.

import { Window } from "happy-dom";

const window = new Window();
Object.assign(globalThis, { window, document: window.document, Node: window.Node });
