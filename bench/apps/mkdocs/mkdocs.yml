site_name: The kiln manual
site_url: !ENV SITE_URL
docs_dir: public
theme:
  name: material
  font: false
  features: [navigation.instant, navigation.footer, content.code.copy]
plugins: [search, glightbox]
markdown_extensions:
  - admonition
  - pymdownx.details
  - pymdownx.superfences
  - pymdownx.tabbed: { alternate_style: true }
extra:
  consent:
    title: Cookie consent
    description: We use cookies to count our visitors.
    actions: [accept, reject, manage]
