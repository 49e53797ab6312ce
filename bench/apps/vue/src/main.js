import "bootstrap";
import "bootstrap/dist/css/bootstrap.css";
import * as consent from "vanilla-cookieconsent";
import "vanilla-cookieconsent/dist/cookieconsent.css";
import { createApp } from "vue";
import { createRouter, createWebHashHistory } from "vue-router";
import App from "./App.vue";

const routes = [
  { path: "/", component: () => import("./Home.vue") },
  { path: "/plants", component: () => import("./Plants.vue") },
  { path: "/plants/:id", component: () => import("./Plant.vue") },
  { path: "/gallery", component: () => import("./Gallery.vue") },
  { path: "/ledger", component: () => import("./Ledger.vue") },
];
const router = createRouter({ history: createWebHashHistory(), routes });
createApp(App).use(router).mount("#app");

const consentModal = {
  title: "We use cookies",
  description: "They count our visitors.",
  acceptAllBtn: "Accept all",
  acceptNecessaryBtn: "Reject all",
};
consent.run({
  hideFromBots: false,
  disablePageInteraction: true,
  categories: { necessary: { enabled: true, readOnly: true }, analytics: {} },
  language: { default: "en", translations: { en: { consentModal, preferencesModal: { sections: [] } } } },
});
