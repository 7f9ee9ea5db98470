#include "sim/report/sections.hpp"

namespace shunt::sim::report {

Html style_sheet() {
    return {R"(
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2230; --dim: #5b6577;
  --rule: #dde1e8; --red: #c62f2f; --green: #1a7a45; --amber: #a85d00; --violet: #7145c9;
  --blue: #1f6bc4; --teal: #0b7c85; --mono: ui-monospace, "DejaVu Sans Mono", Menlo, monospace }
@media (prefers-color-scheme: dark) {
  :root { --page: #12151b; --card: #1b2029; --ink: #e4e8ef; --dim: #9aa5b6; --rule: #343c4a;
    --red: #ff8078; --green: #5ccb8c; --amber: #f0ac4c; --violet: #b79bff; --blue: #6fb1ff;
    --teal: #4fcbd3 } }
* { box-sizing: border-box }
body { max-width: 1122px; margin: 0 auto; padding: 24px 20px; background: var(--page);
  color: var(--ink); font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0 0 14px; font-size: 26px; line-height: 1.25 }
h2 { margin: 0 0 6px; font-size: 17px }
p { margin: 0 0 10px }
header p { margin: 0 }
code { font-family: var(--mono) }
a { color: var(--blue) }
nav { display: flex; flex-wrap: wrap; gap: 4px 22px; margin: 16px 2px }
section, #verdict, #figures div { background: var(--card); border: 1px solid var(--rule);
  border-radius: 8px }
section { margin: 0 0 16px; padding: 16px 20px }
summary { margin-top: 10px; color: var(--blue); cursor: pointer }
.aside, .left-out { color: var(--dim) }
.left-out { margin: 10px 0 0; font-style: italic }
.scroll { overflow-x: auto }
.scroll + .scroll { margin-top: 16px }

.fault, .failed { --tone: var(--red) }
.healed, .passed { --tone: var(--green) }
.trouble { --tone: var(--amber) }
.route, .opa { --tone: var(--violet) }
.note, .routine { --tone: var(--dim) }
.eth { --tone: var(--blue) }
.ib { --tone: var(--teal) }

#verdict { padding: 12px 20px; border-left: 6px solid var(--tone) }
#verdict p { margin: 0; font-size: 16px }
#verdict p.left-out { font-size: 14px }
#verdict ul { margin: 8px 0 0; padding-left: 20px; white-space: pre-wrap }
#verdict b, .kind { color: var(--tone); font-weight: 700 }
#figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)); gap: 10px;
  margin: 12px 0 0 }
#figures div { padding: 10px 14px }
#figures dt, #figures small { display: block; color: var(--dim); font-size: 12px; font-weight: 400 }
#figures dd { margin: 0; color: var(--tone, inherit); font-size: 21px; font-weight: 600 }

table { width: 100%; min-width: 640px; border-collapse: collapse }
th, td { padding: 4px 10px; border-bottom: 1px solid var(--rule); text-align: left;
  vertical-align: top }
th { color: var(--dim); font-size: 12px; white-space: nowrap }
tbody tr:last-child td { border: 0 }
tr:target { background: color-mix(in srgb, var(--tone) 16%, transparent) }
.number { text-align: right; font-variant-numeric: tabular-nums }
.number, .kind, .who { white-space: nowrap }
.what { width: 100%; white-space: pre-wrap }
.bar { display: inline-block; width: 64px; height: 8px; margin-left: 8px; background: var(--rule) }
.bar span { display: block; height: 100%; background: var(--blue) }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr));
  gap: 12px; align-items: start; margin-top: 10px }
figure { margin: 0; padding: 10px; border: 1px solid var(--rule); border-radius: 6px }
figcaption { margin-bottom: 6px }

svg { display: block; width: 100%; font: 12px var(--mono) }
text { fill: var(--tone, var(--ink)); white-space: pre }
.dim { fill: var(--dim) }
.strong { font-weight: 700 }
.middle { text-anchor: middle }
.end { text-anchor: end }
.halo { paint-order: stroke; stroke: var(--card); stroke-width: 5px; stroke-linejoin: round }
.grid { stroke: var(--rule) }
.box { fill: var(--page); stroke: var(--rule) }
.area { fill: var(--blue); opacity: .16 }
.curve { fill: none; stroke: var(--blue); stroke-width: 1.6; stroke-linejoin: round }
.marker { stroke: var(--tone); stroke-dasharray: 4 3; opacity: .75 }
.solid { fill: var(--tone, var(--ink)) }
.wire { stroke: var(--tone, var(--ink)); stroke-width: 1.5 }
.wire.dropped { stroke-dasharray: 5 3 }
.switch { stroke: var(--tone, var(--dim)); stroke-width: 6; stroke-linecap: round }
@media print { body { background: none } figure, svg, tr { break-inside: avoid } }
)"};
}

}  // namespace shunt::sim::report
