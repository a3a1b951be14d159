// After a lost connection, the server may not know the widgets on the page, and would drop an edit.
// So the style sheet hides each of them until it has been drawn again.
(() => {
  if (window.lmfReconnecting) return;
  window.lmfReconnecting = true;
  const app = document.querySelector("[data-testid=stApp]");
  let isRedrawing = false;
  new MutationObserver(() => {
    const isConnected = app.dataset.testConnectionState === "CONNECTED";
    const isRunning = app.dataset.testScriptState === "running";
    if (!isConnected) app.dataset.reconnecting = "";
    else if (isRedrawing && !isRunning) delete app.dataset.reconnecting;
    isRedrawing = isConnected && isRunning;
  }).observe(app, { attributeFilter: ["data-test-connection-state", "data-test-script-state"] });
})();
