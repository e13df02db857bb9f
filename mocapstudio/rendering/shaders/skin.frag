in vec3 seen;
in vec3 smooth_normal;
in vec4 paint;
in vec2 texel;
uniform sampler2D image;
uniform vec3 image_use; // whether it gives the colour, whether the opacity, and the least opacity drawn
uniform float opacity;
out vec4 colour;

void main() {
    // Both sides are drawn, so the normal is turned to the side that the eye is on.
    vec3 face = normalize(cross(dFdx(seen) * focal, dFdy(seen) * focal));
    face = dot(face, seen) > 0.0 ? -face : face;
    float along = dot(smooth_normal, face);
    vec3 normal = along == 0.0 ? face : normalize(smooth_normal) * sign(along);
    vec4 surface = paint;
    if (image_use.y > 0.0) surface *= mix(vec4(1.0), texture(image, texel), image_use.xxxy);
    if (surface.a < image_use.z) discard;
    gl_FragDepth = to_depth(-seen.z);
    // A ghost is clearest at its outline, as a capsule's is.
    colour = vec4(shade(surface.rgb, normal), opacity < 1.0 ? opacity * mix(2.2, 0.4, normal.z * normal.z) : 1.0);
}
