// The page's CSS. Nothing scrolls sideways: text wraps, and figures stretch.
#pragma once

#include <string_view>

namespace micafuzz {

constexpr std::string_view kPageStyle = R"css(
:root { color-scheme: light dark; --page: #fff; --panel: #f4f6f8; --text: #1c2330; --muted: #535d6d; --rule: #cfd5dd;
  --red: #b3261e; --amber: #7d5200; --green: #17692c; --blue: #1259a8; --grey: #737e8f;
  --red-tint: #fde7e5; --amber-tint: #fff1cc; --green-tint: #e3f4e6 }
@media (prefers-color-scheme: dark) {
  :root { --page: #14171c; --panel: #1e232b; --text: #e4e8ee; --muted: #aab4c2; --rule: #3b4350;
    --red: #ff9b91; --amber: #f0c05a; --green: #7fd494; --blue: #8cbcff; --grey: #8994a5;
    --red-tint: #42201f; --amber-tint: #3d3214; --green-tint: #193322 }
}
* { box-sizing: border-box; min-width: 0 }
body { font: 16px/1.5 system-ui, sans-serif; color: var(--text); background: var(--page); max-width: 1100px;
  margin: 1.5em auto 4em; padding: 0 12px; overflow-wrap: anywhere }
h1 { font-size: 1.6em; margin: 0 } h2 { margin: 1.8em 0 .4em } h4 { margin: 1.4em 0 .5em } p { margin: .5em 0 }
a { color: var(--blue) } nav p a { margin-right: .6em; white-space: nowrap }
small, figcaption, dt { color: var(--muted) } small { font-size: 13px } figure { margin: 0 }
code, kbd { font: 13px/1.5 ui-monospace, monospace }
kbd { display: block; padding: .4em .6em; border-radius: 4px; background: var(--panel); white-space: pre-wrap;
  user-select: all }
summary { cursor: pointer } :focus-visible { outline: 3px solid var(--blue); outline-offset: 2px }
table { border-collapse: collapse } td, th { padding: .15em 1em .15em 0; text-align: left; vertical-align: top }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .35em 1em; align-items: baseline } dd { margin: 0 }

.outcome { font-size: 1.2em } .failed, .failure h3 { color: var(--red) } .clean { color: var(--green) }
.doubt { padding: .4em .7em; border-radius: 4px; background: var(--amber-tint) }
.findings { padding: 0 }
.findings li { display: flex; flex-wrap: wrap; gap: .2em 1em; justify-content: space-between; align-items: start;
  padding: .4em 0; border-bottom: 1px solid var(--rule) }
.level { display: inline-block; padding: 0 .5em; border: 1px solid; border-radius: 4px; font-size: 14px }
.level.physical { color: var(--red); background: var(--red-tint) }
.level.shifted { color: var(--amber); background: var(--amber-tint) }
.level.armed, .level.any { color: var(--muted) }

article { margin: 1em 0 2em; padding: 1em; border: 1px solid var(--rule); border-top: 4px solid var(--red);
  border-radius: 6px }
article h3 { margin: 0 } article.warning { border-top-color: var(--amber) } .warning h3 { color: var(--amber) }
.summary { font-size: 1.1em }
.step { display: inline-block; min-width: 20px; padding: 0 4px; border-radius: 10px; color: var(--page);
  background: var(--text); font: bold 12px/20px system-ui, sans-serif; text-align: center; white-space: nowrap }
.story { padding: 0; font-size: 15px }
.story li { display: grid; grid-template-columns: auto 1fr auto; gap: 0 .7em; align-items: baseline; padding: .2em 0 }
.story code { padding: 0 .25em; border-radius: 3px; background: var(--panel) }
.frame { padding-left: .8em; border-left: 2px solid var(--rule); color: var(--muted); font-size: 13px }

.lanes { --label: min(40%, 15em); position: relative; margin-right: 12px }
.lane { display: grid; grid-template-columns: var(--label) 1fr; align-items: center; padding: 3px 0;
  border-bottom: 1px solid var(--rule); line-height: 1.2 }
.lane > span { padding-right: 6px } .lane small { display: inline-block }
.lane svg { width: 100%; height: 18px; stroke: var(--grey) } .lane .waiting { opacity: .22 }
.lane.handler svg { stroke: var(--red) } .lane.task svg { stroke: var(--blue) }
.pins { height: calc(var(--rows) * 22px + 8px) }
.pin { position: absolute; top: 0; bottom: calc((var(--rows) - var(--row)) * 22px);
  left: calc(var(--label) + (100% - var(--label)) * var(--at) / 1000); border-left: 1px solid var(--text) }
.pin .step { position: absolute; top: 100%; z-index: 1; transform: translateX(-50%) }
.timeline figcaption { font-size: 13px }

.listing { margin: .5em 0; padding: .4em 0; border-radius: 4px; background: var(--panel) }
.listing figcaption { padding: 0 .7em .3em; color: var(--text); font-weight: bold }
.listing figcaption small { font-weight: normal }
.listing > div { display: grid; grid-template-columns: 3.2em 1.6em 1fr fit-content(40%); align-items: baseline;
  border-left: 4px solid transparent; font: 13px/1.5 ui-monospace, monospace }
.listing > div > span { color: var(--muted); text-align: right } .listing i { font-style: normal; text-align: center }
.listing code { white-space: pre-wrap }
.listing > div > small { padding: 0 .6em; font-family: system-ui, sans-serif }
.listing small > * { display: block; margin: 2px 0; color: var(--text) }
.listing .involved, .partly { background: var(--amber-tint) }
.listing .guarded { border-left-color: var(--green) } .listing small > strong { color: var(--green) }
.reached { background: var(--green-tint) } .unreached { background: var(--red-tint) }
.legend span { display: inline-block; padding: 0 .5em; font-size: 14px }
.file { border-bottom: 1px solid var(--rule) } .file summary { padding: .3em 0 }
meter { float: right; width: 5em; margin-top: .25em }

.charts { display: grid; grid-template-columns: 1fr 1fr; gap: 1em 2em; align-items: end }
.history figcaption { color: var(--text) } .ends { display: flex; justify-content: space-between }
.history svg { display: block; width: 100%; height: 110px; overflow: visible; border: solid var(--grey);
  border-width: 0 0 1px 1px }
.history polyline { fill: none; stroke: var(--blue); stroke-width: 2; vector-effect: non-scaling-stroke }

select { max-width: 100%; padding: .3em; font: inherit; color: var(--text); background: var(--panel) }
.view { display: none; grid-template-columns: 1fr fit-content(28%) 1fr; margin: 1em 0 }
@supports not selector(:has(a)) { .view { display: grid } .flow label { display: none } }
.view ul { margin: 0; padding: 0; list-style: none }
.arrows > li { display: flex; align-items: start; margin: 6px 0; --stroke: solid; --ink: var(--green) }
.arrows > .unseen { --stroke: dashed; --ink: var(--grey) }
.arrows > li > :not(.arrow) { flex: 1; padding: .2em .5em; border: 1px var(--stroke) var(--ink); border-radius: 4px }
.view > div > details > summary { margin: 6px .6em; font-size: 14px } .view > .picked > details > summary { margin: 0 }
.view summary small { display: inline-block }
.places li { padding: 2px 0; font-size: 13px } .places .unseen { color: var(--muted) }
.arrow { position: relative; flex: 0 0 92px; padding-right: 8px; border-bottom: 2px var(--stroke) var(--ink);
  font-size: 13px; text-align: center }
.arrow::after { content: ""; position: absolute; right: 0; bottom: -7px; border: 6px solid transparent;
  border-right: 0; border-left: 10px solid var(--ink) }
.picked { padding: .5em .8em; border: 2px solid var(--text); border-radius: 6px; background: var(--panel) }
.picked > code { font-size: 15px; font-weight: bold }

@media (max-width: 700px) {
  article { padding: .7em .5em } article dl, .charts, .view { grid-template-columns: 1fr } article dl { gap: 0 }
  article dt { margin-top: .5em; font-size: 13px }
  .story li { grid-template-columns: auto 1fr } .story li > small { grid-column: 2 }
  .listing > div { grid-template-columns: 2.6em 1.4em 1fr } .listing code, .lane code { font-size: 12px }
  .listing > div > small { grid-column: 3; padding: 0 }
  .in { border-right: 2px solid var(--text) } .out { border-left: 2px solid var(--text) } .picked { border-radius: 0 }
}
)css";

}  // namespace micafuzz
