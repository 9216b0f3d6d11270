// Any other tool, and any action whose arguments are not what its kind needs.
export { callAndResult as tool } from "../parts.js";
