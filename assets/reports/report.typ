// The report arrives as JSON. Typst shows a string as it is and never reads it as markup.
#let report = json(bytes(sys.inputs.report))
#let blue = rgb("#16679e")
#let grey = rgb("#526170")
#let colours = (good: rgb("#2e9a6b"), caution: rgb("#d1a018"), bad: rgb("#d1453b"), neutral: rgb("#8793a1"))

#set document(title: report.title + ": " + report.subject)
#set text(font: ("Noto Sans", "Segoe UI", "Helvetica Neue", "Liberation Sans", "DejaVu Sans"), size: 9.5pt, fill: rgb("#16222e"))
#set page(paper: "a4", margin: (x: 18mm, top: 18mm, bottom: 22mm), footer: context {
  set text(8pt, grey)
  grid(
    columns: (1fr, auto),
    column-gutter: 1em,
    report.title + " · " + report.subject + if report.synthetic { " · Synthetic data" } + if report.out_of_date { " · Out of date" },
    [Page #counter(page).display("1 of 1", both: true)],
  )
})
#show heading: set text(12pt, blue)
#show heading: set block(above: 1.6em, below: 0.9em)

#let verdict(item) = {
  let colour = colours.at(item.state)
  block(width: 100%, inset: 8pt, breakable: item.detail.len() > 2000, fill: colour.lighten(90%), stroke: (left: 3pt + colour), {
    set par(spacing: 0.85em)
    grid(
      columns: (1fr, auto), column-gutter: 1em,
      text(10.5pt, strong(item.headline)), text(8pt, colour.darken(35%), strong(item.word)),
    )
    if item.detail != "" { par(item.detail) }
    if item.not_checked != "" { par(text(8.5pt, grey, item.not_checked)) }
  })
}
#let facts(entries) = grid(
  columns: (auto, 1fr), column-gutter: 1.6em, row-gutter: 0.8em,
  ..entries.map(((name, value)) => (text(grey, name), value)).flatten(),
)
#let caption(words) = block(sticky: true, above: 1.5em, below: 0.7em, text(8.5pt, strong(words)))

#let listing(item) = {
  caption(item.caption)
  set text(if item.headers.len() > 7 { 7.5pt } else { 8.5pt })
  // Columns share the width by what they hold, and a long remark wraps.
  let need(index) = {
    let longest = calc.max(0, ..item.rows.map(row => row.at(index).clusters().len()))
    let word = calc.max(..item.headers.at(index).split(" ").map(word => word.clusters().len()))
    (calc.max(word + 1, calc.min(longest, 14 + calc.sqrt(longest) * 1.5)) + 2) * 1fr
  }
  block(breakable: item.rows.len() > 12, table(
    columns: range(item.headers.len()).map(need),
    align: (x, y) => (if item.numeric.at(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
    fill: (x, y) => if y == 0 { rgb("#e8f0f6") },
    stroke: (bottom: 0.4pt + rgb("#d9e0e7"), rest: none),
    inset: (x: 4pt, y: 3.5pt),
    table.header(..item.headers.map(strong)),
    ..item.rows.flatten(),
  ))
}

#let picture(item) = block(breakable: false, above: 1.5em, {
  caption(item.caption)
  layout(room => {
    let drawn = image.with(bytes(item.svg), format: "svg", alt: item.caption)
    let natural = measure(drawn())
    drawn(width: natural.width * calc.min(1, room.width / natural.width, 215mm / natural.height))
  })
})

// A table that fills its page can still leave the signatures alone, so they name what they cover.
#let signatures(roles) = context {
  let pages = counter(page).final().first()
  par(text(8.5pt, grey)[Signed for: #report.title, #report.subject, #pages page#if pages > 1 [s].])
} + block(breakable: false, table(
  columns: (1.1fr, 1.4fr, 0.8fr, 1.6fr), rows: (auto, 13mm), align: horizon, stroke: 0.5pt + colours.neutral,
  fill: (x, y) => if y == 0 { rgb("#e8f0f6") },
  ..("For", "Name", "Date", "Signature").map(strong),
  ..roles.map(role => (role, "", "", "")).flatten(),
))

#block(below: 1em, text(19pt, blue, strong(report.title)))
#block(below: 1em, text(13pt, report.subject))
#line(length: 100%, stroke: 1.5pt + blue)
#for notice in report.notices { verdict(notice) }
#facts(report.particulars)

#let shown(item) = {
  if item.kind == "paragraph" { block(par(item.text)) }
  else if item.kind == "verdict" { verdict(item) }
  else if item.kind == "facts" { facts(item.entries) }
  else if item.kind == "table" { listing(item) }
  else if item.kind == "figure" { picture(item) }
  else { signatures(item.roles) }
}

#for (index, section) in report.sections.enumerate() {
  let before-signatures = report.sections.at(index + 1, default: (signed: false)).signed
  let body = {
    heading(section.heading)
    for (place, item) in section.blocks.enumerate(start: 1) {
      // The last block moves on with the signatures, so that no page holds only empty boxes.
      set block(sticky: true) if before-signatures and place == section.blocks.len()
      shown(item)
    }
  }
  // People sign below the heading and the words that say what they sign.
  if section.signed { block(breakable: false, width: 100%, above: 1.9em, body) } else { body }
}
