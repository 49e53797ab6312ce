"use client";
import Link from "next/link";
import { useState } from "react";
import notes from "../public/data/notes.json";

export default function Home() {
  const [page, setPage] = useState(0);
  return (
    <>
      <h1>Notes from the harbour</h1>
      {notes.slice(page * 3, page * 3 + 3).map(({ slug, teaser }) => (
        <p key={slug}><Link href={`/notes/${slug}`}>Note {slug}</Link> {teaser}</p>
      ))}
      <button disabled={!page} onClick={() => setPage(page - 1)}>Previous</button>
      <button disabled={page * 3 + 3 >= notes.length} onClick={() => setPage(page + 1)}>Next</button>
    </>
  );
}
