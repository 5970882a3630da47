// The entry point. Each imported module attaches itself to the DOM and to the store.

import "./core/tasks.js";
import "./score/index.js";
import "./editor/index.js";
import "./playback/index.js";
import "./arrangement/index.js";
import "./shell/header.js";
import "./shell/help_dialog.js";
import "./shell/view_bar.js";
import "./library/importing.js";
import "./library/song_list.js";
import "./forms/request_form.js";
import "./takes/review.js";
import { ApiError, storeLaunchToken } from "./core/api_client.js";
import { openCurrentUrl } from "./core/navigation.js";
import { showError } from "./core/notices.js";
import { requestWithRetry } from "./core/song_session.js";
import { setState, state } from "./core/store.js";
import { migrateBrowserStorage } from "./library/migration.js";
import { followRunningJobs } from "./takes/jobs.js";

addEventListener("unhandledrejection", (event) => {
  showError(event.reason);
  if (event.reason instanceof ApiError) event.preventDefault(); // it is no bug, so it needs no stack trace
});

storeLaunchToken();
setState({ choices: await requestWithRetry("GET", "/api/choices") });
await openCurrentUrl();
const isAuthorized = state.screen !== "loading";
if (isAuthorized) followRunningJobs().then(migrateBrowserStorage);
