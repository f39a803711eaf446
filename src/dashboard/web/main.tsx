import "./styles/theme.css";
import "./styles/layout.css";
import "./styles/controls.css";
import "./styles/tables.css";
import "./styles/charts.css";
import { render } from "preact";
import { setToken } from "./api/server";
import { report } from "./api/source";
import { refreshNow } from "./state/loading";
import { replaceRoute, route, setOptions } from "./state/route";
import { App } from "./views/app";

/** The token leaves the address at once, lest it be shared with a link. */
function takeToken(): void {
  const token = route.get().options.get("token");
  if (token === null) return;
  setOptions({ token: "" });
  setToken(token);
  refreshNow();
}

if (report) {
  replaceRoute({ study: report.study });
} else {
  takeToken();
  addEventListener("hashchange", takeToken);
}

render(<App />, document.getElementById("app") ?? document.body);
