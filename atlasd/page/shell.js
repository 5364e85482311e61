"use strict";

const DATA = JSON.parse(document.getElementById("data").textContent);

// The page follows the system's theme until the reader asks for the other.
{
  const button = document.getElementById("theme");
  let isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const label = () => (button.textContent = isDark ? "Light theme" : "Dark theme");
  button.addEventListener("click", () => {
    isDark = !isDark;
    document.documentElement.style.colorScheme = isDark ? "dark" : "light";
    label();
  });
  label();
  button.hidden = false;
}
