/** What the libraries must be told, before they load, to keep within the page's Content-Security-Policy. */

import { config } from "zod";

export const NONCE = document.querySelector("script")?.nonce ?? "";

config({ jitless: true });
// The scroll lock of dialogs looks for the nonce of its style sheet under this name.
Object.assign(globalThis, { __webpack_nonce__: NONCE });
