import * as Accordion from "@radix-ui/react-accordion";
import * as Tabs from "@radix-ui/react-tabs";
import notes from "../../../public/data/notes.json";

export const generateStaticParams = () => notes.map(({ slug }) => ({ slug }));

export default async function Note({ params }) {
  const { slug } = await params;
  const note = notes.find((each) => each.slug === slug);
  return (
    <article>
      <h1>Note {slug}</h1>
      <p>{note.text}</p>
      <Tabs.Root defaultValue="ebb">
        <Tabs.List>
          <Tabs.Trigger value="ebb">Ebb</Tabs.Trigger>
          <Tabs.Trigger value="flood">Flood</Tabs.Trigger>
        </Tabs.List>
        <Tabs.Content value="ebb">{note.ebb}</Tabs.Content>
        <Tabs.Content value="flood">{note.flood} <img src={note.chart} alt="Chart" /></Tabs.Content>
      </Tabs.Root>
      <Accordion.Root type="single" collapsible>
        {note.remarks.map((remark, n) => (
          <Accordion.Item key={n} value={`remark${n}`}>
            <Accordion.Trigger>Remark {n + 1}</Accordion.Trigger>
            <Accordion.Content>{remark}</Accordion.Content>
          </Accordion.Item>
        ))}
      </Accordion.Root>
    </article>
  );
}
