import { failure } from "../parts/notices.js";

export const missingView = () => ({
  title: "Not found",
  draw: () => failure({ status: 404, message: "The console has no such page." }),
});
