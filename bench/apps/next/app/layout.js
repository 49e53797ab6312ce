import Link from "next/link";

export const metadata = { title: "The tide log" };

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <nav><Link href="/">The tide log</Link></nav>
        <main>{children}</main>
      </body>
    </html>
  );
}
