import { useSyncExternalStore } from "react";

export type Route =
  | { readonly page: "home" | "decisions" | "accounts" | "workspaces" }
  | { readonly page: "thread"; readonly id: string };

export function useRoute(): Route {
  const [, page, id] = useSyncExternalStore(subscribe, () => location.hash).split("/");
  if (page === "threads" && id) return { page: "thread", id };
  return { page: page === "decisions" || page === "accounts" || page === "workspaces" ? page : "home" };
}

export function threadLink(id: string): string {
  return `#/threads/${id}`;
}

export function openThread({ id }: { readonly id: string }): void {
  location.hash = threadLink(id);
}

function subscribe(changed: () => void): () => void {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}
