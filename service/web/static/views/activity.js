import { budgetCards } from "../parts/budget.js";
import { pageTitle } from "../parts/display.js";
import { eventsCard } from "../parts/events.js";

export async function activity() {
  const [events, refresh] = await eventsCard();
  return [
    pageTitle("Activity", "What the privacy budget was spent on, and who did what."),
    await budgetCards(refresh),
    events,
  ];
}
