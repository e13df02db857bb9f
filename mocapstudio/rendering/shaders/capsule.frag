flat in vec4 a;
flat in vec4 b;
flat in vec4 a_colour;
flat in vec4 b_colour;
uniform float line_scale;
out vec4 colour;

void main() {
    // In pixels, with z toward the eye: find the sphere along the axis that this pixel's ray meets first.
    vec2 offset = gl_FragCoord.xy - a.xy;
    vec3 axis = vec3(b.xy - a.xy, 2.0 * focal * (a.z - b.z) / (a.z + b.z));
    float flat_length = max(length(axis.xy), 1e-3);
    float nearest = dot(offset, axis.xy) / (flat_length * flat_length);
    float radius = mix(a.w, b.w, clamp(nearest, 0.0, 1.0));
    float cover = clamp(radius + 0.5 - length(offset - axis.xy * clamp(nearest, 0.0, 1.0)), 0.0, 1.0);
    // Lines have square ends: round ones would overlap, and show as beads where they fade.
    if (cover < 0.02 || (line_scale > 0.0 && abs(nearest - 0.5) > 0.5)) discard;
    vec2 aside = offset - axis.xy * nearest;
    float rise = sqrt(max(radius * radius - dot(aside, aside), 0.0));
    float t = clamp(nearest + rise * axis.z / (flat_length * max(length(axis), 1e-3)), 0.0, 1.0);

    radius = mix(a.w, b.w, t);
    vec2 slope = (offset - axis.xy * t) / max(radius, 0.5);
    vec3 normal = normalize(vec3(slope.x, -slope.y, sqrt(max(1.0 - dot(slope, slope), 0.0))));
    float distance = 1.0 / mix(1.0 / a.z, 1.0 / b.z, t);
    gl_FragDepth = to_depth(distance * max(1.0 - normal.z * radius / focal, 0.0));

    vec4 paint = mix(a_colour, b_colour, t);
    // A ghost is clearest at its outline, so that what is inside it keeps its own colour.
    if (line_scale == 0.0 && paint.a < 1.0) paint.a *= mix(2.2, 0.4, normal.z * normal.z);
    colour = vec4(line_scale > 0.0 ? paint.rgb : shade(paint.rgb, normal), paint.a * cover);
}
