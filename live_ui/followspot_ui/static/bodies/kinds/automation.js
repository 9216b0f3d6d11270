// What was proposed, and the answer.
export { callAndResult as automation } from "../parts.js";
