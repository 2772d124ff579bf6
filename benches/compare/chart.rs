//! The headline ratios as bars in an SVG. It has no background, and colours that suit light and dark pages.

use std::fmt::Write;

use crate::Result;
use crate::table::Figure;

/// A label of plain words, and how many times faster than q3map2 we were.
pub type Headline = (&'static str, Figure);

const INK: &str = "#7d8590";
const BAR: &str = "#e8702a";

/// In pixels.
const WIDTH: f64 = 640.0;
const LABELS: f64 = 200.0;
const BARS: f64 = 360.0;
const ROW: f64 = 30.0;

/// Bars start at 1× on a logarithmic axis, since the ratios span several powers of ten.
pub fn draw(headlines: &[Headline]) -> Result<String> {
    let mut bars: Vec<_> = headlines.iter().filter(|(_, ratio)| !ratio.value.is_nan()).collect();
    bars.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
    let decades = bars.first().ok_or("the chart needs ratios: set Q3MAP2")?.1.value.log10().ceil().max(1.0);
    let length = |ratio: f64| BARS * ratio.log10().max(0.0) / decades;
    let foot = ROW * (bars.len() + 1) as f64;

    let title = "Times faster than a q3map2 rebuild (logarithmic scale)";
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{0}' viewBox='0 0 {WIDTH} {0}' \
         role='img' font-family='system-ui, sans-serif' font-size='14' fill='{INK}'>\n\
         <title>{title}</title>\n<text x='{LABELS}' y='16'>{title}</text>\n",
        foot + 22.0
    );
    for tick in (0..=decades as i32).map(|power| 10_f64.powi(power)) {
        let x = LABELS + length(tick);
        writeln!(svg, "<path d='M{x:.0} {ROW}V{foot}' stroke='{INK}' opacity='.35'/>")?;
        writeln!(
            svg,
            "<text x='{x:.0}' y='{}' text-anchor='middle' font-size='12'>{tick}×</text>",
            foot + 16.0
        )?;
    }
    for (row, (label, ratio)) in bars.into_iter().enumerate() {
        let (top, width) = (ROW * (row + 1) as f64 + 5.0, length(ratio.value));
        let (baseline, before, after) = (top + 15.0, LABELS - 10.0, LABELS + width + 8.0);
        writeln!(svg, "<text x='{before}' y='{baseline}' text-anchor='end'>{label}</text>")?;
        writeln!(svg, "<rect x='{LABELS}' y='{top}' width='{width:.0}' height='20' rx='2' fill='{BAR}'/>")?;
        writeln!(svg, "<text x='{after:.0}' y='{baseline}' font-weight='bold'>{ratio}</text>")?;
    }
    Ok(svg + "</svg>\n")
}
