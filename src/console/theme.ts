import { createTheme } from "@mantine/core";

const fontFamily = "Inter, ui-sans-serif, system-ui, -apple-system, Segoe UI, sans-serif";

export const theme = createTheme({
  fontFamily,
  headings: { fontFamily, fontWeight: "600" },
  defaultRadius: "md",
  primaryColor: "brand",
  primaryShade: 7,
  respectReducedMotion: true,
  cursorType: "pointer",
  colors: {
    brand: [
      "#f0fdfa",
      "#ccfbf1",
      "#99f6e4",
      "#5eead4",
      "#2dd4bf",
      "#14b8a6",
      "#0d9488",
      "#0f766e",
      "#115e59",
      "#134e4a",
    ],
    dark: [
      "#e4e6e7",
      "#c0c4c6",
      "#9aa0a3",
      "#71787c",
      "#33383b",
      "#292d30",
      "#202426",
      "#17191b",
      "#121415",
      "#0c0d0e",
    ],
  },
  components: {
    ActionIcon: { defaultProps: { variant: "subtle", color: "gray" } },
    Badge: { defaultProps: { variant: "light", tt: "none", fw: 500 } },
    Modal: { defaultProps: { closeButtonProps: { "aria-label": "Close" } } },
  },
});
