import { Alert, Loader, Stack } from "@mantine/core";
import { Menu } from "lucide-react";
import { createContext, type ReactNode, useContext } from "react";
import { IconButton } from "./icon-button.tsx";

/** Set where the sidebar is folded away. */
export const OpenNavigation = createContext<(() => void) | undefined>(undefined);

interface HeaderProps {
  readonly title: string;
  readonly subtitle?: string;
  readonly actions?: ReactNode;
}

export function Header({ title, subtitle, actions }: HeaderProps): ReactNode {
  const openNavigation = useContext(OpenNavigation);
  return (
    <header className="header">
      {openNavigation && <IconButton label="Menu" icon={Menu} onClick={openNavigation} />}
      <div className="grow">
        <h1 className="clip">{title}</h1>
        {subtitle && <small className="clip muted">{subtitle}</small>}
      </div>
      {actions}
    </header>
  );
}

export function Page({ children, ...header }: HeaderProps & { readonly children: ReactNode }): ReactNode {
  return (
    <main className="page">
      <Header {...header} />
      <div className="scroller">
        <Stack className="column" py="lg" gap="sm">
          {children}
        </Stack>
      </div>
    </main>
  );
}

interface StatusProps {
  readonly query: { readonly error?: Error; readonly isLoading: boolean };
  /** What to say, when there is nothing to show. */
  readonly empty?: string | false;
}

/** What stands in for a query's result while there is none. */
export function QueryStatus({ query: { error, isLoading }, empty }: StatusProps): ReactNode {
  if (error) return <Alert color="red">{error.message}</Alert>;
  if (isLoading) return <Loader size="sm" color="gray" mx="auto" my="md" display="block" aria-label="Loading" />;
  return empty && <p className="empty muted">{empty}</p>;
}
