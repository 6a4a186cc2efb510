/** `agent-drover/adapters`: a thread in the protocols of chat libraries, as web `Response`s. */

export { agUiResponse } from "./ag-ui/index.ts";
export { resumeUiMessageResponse, uiMessageResponse } from "./ai-sdk/index.ts";
export type { AdapterOptions } from "./exchange.ts";
