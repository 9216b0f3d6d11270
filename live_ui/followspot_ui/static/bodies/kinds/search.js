// The pattern and its options, and what was found.
export { callAndResult as search } from "../parts.js";
