import { toy } from "./driver.mjs";

export default { drivers: [toy] };
